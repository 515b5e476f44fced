# A stand-in for a NixOS system: the web server's variables, and a script that switches to them.
{
  outputs = { self }: {
    nixosConfigurations.host.config.system.build.toplevel = derivation {
      name = "system";
      system = "@system@";
      builder = "/bin/sh";
      PATH = "/usr/bin";
      args = [ "-ec" "install -D ${./switch-to-configuration} $out/bin/switch-to-configuration; cp ${./variables} $out/variables" ];
    };
  };
}
