{
  description = "Usher gives each AI agent a desktop of its own";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { self, nixpkgs }: {
    packages = nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (system: {
      default = nixpkgs.legacyPackages.${system}.callPackage ./deploy/nix/package.nix {
        version = "0.0.0+git${self.lastModifiedDate}.${self.shortRev or "dirty"}";
      };
    });

    nixosModules.default = { lib, pkgs, ... }: {
      imports = [ ./deploy/nix/module.nix ];
      services.usher.package = lib.mkDefault self.packages.${pkgs.stdenv.hostPlatform.system}.default;
    };
  };
}
