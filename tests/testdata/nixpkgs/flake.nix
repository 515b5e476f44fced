# Stands in for nixpkgs, so that Usher's flake can be evaluated with no network.
{
  outputs = _: rec {
    lib = {
      genAttrs = names: f: builtins.listToAttrs (map (name: { inherit name; value = f name; }) names);
      fileContents = file: builtins.replaceStrings [ "\n" ] [ "" ] (builtins.readFile file);
      optionalString = wanted: text: if wanted then text else "";
      licenses.asl20 = "Apache-2.0";
      platforms.linux = [ "x86_64-linux" "aarch64-linux" ];
    };
    legacyPackages = lib.genAttrs lib.platforms.linux (system: {
      callPackage = file: arguments: import file ({
        inherit lib;
        stdenv = { hostPlatform = system; buildPlatform.canExecute = host: host == system; };
        buildGoModule = package: package;
        installShellFiles = "installShellFiles";
      } // arguments);
    });
  };
}
