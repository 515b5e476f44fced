# The system service and the broker on NixOS: the units of deploy/, with the store's paths.
{ config, lib, pkgs, ... }:

let
  cfg = config.services.usher;
  toml = pkgs.formats.toml { };

  # A seat sees the daemon's /usr and /bin, where NixOS has next to nothing. The service gets these there.
  usr = pkgs.buildEnv {
    name = "usher-usr";
    paths = cfg.programs ++ (with pkgs; [ bashInteractive coreutils dbus dejavu_fonts file xdg-utils xkeyboard_config xwayland ]);
    pathsToLink = [ "/bin" "/lib" "/share" ];
    ignoreCollisions = true;
  };

  # Those are links into the store, so a seat must see that too.
  bwrap = pkgs.writeShellScriptBin "bwrap" ''
    exec ${pkgs.bubblewrap}/bin/bwrap --ro-bind ${builtins.storeDir} ${builtins.storeDir} "$@"
  '';
in
{
  options.services.usher = {
    enable = lib.mkEnableOption "Usher's daemon, for the members of the group usher";
    package = lib.mkOption {
      type = lib.types.package;
      description = "The Usher to run.";
    };
    programs = lib.mkOption {
      type = lib.types.listOf lib.types.package;
      default = [ ];
      example = lib.literalExpression "[ pkgs.firefox pkgs.python3 ]";
      description = "What seats can run.";
    };
    settings = lib.mkOption {
      inherit (toml) type;
      default = { };
      description = "The content of /etc/usher/config.toml, which every user can read.";
    };
    broker = lib.mkOption {
      type = lib.types.nullOr toml.type;
      default = null;
      description = "The content of /etc/usher/broker.toml. If set, the broker runs.";
    };
  };

  config = lib.mkIf cfg.enable {
    services.usher.settings.share.group = lib.mkDefault "usher";
    users.groups.usher = { };
    fonts.packages = [ pkgs.dejavu_fonts ];
    environment.systemPackages = [ cfg.package ];
    environment.etc."usher/config.toml".source = toml.generate "config.toml" cfg.settings;
    environment.etc."usher/broker.toml" = lib.mkIf (cfg.broker != null) {
      source = toml.generate "broker.toml" cfg.broker;
      # A copy: the broker refuses a file in a folder that a group can write to, as the store is.
      mode = "0644";
    };

    systemd.packages = [ cfg.package ];
    systemd.services.usher = {
      wantedBy = [ "multi-user.target" ];
      restartTriggers = [ config.environment.etc."usher/config.toml".source (toString config.users.groups.usher.members) ];
      path = [ bwrap cfg.package ];
      serviceConfig.BindReadOnlyPaths = [ "${usr}:/usr" "${usr}/bin:/bin" ];
    };
    systemd.services.usher-broker = lib.mkIf (cfg.broker != null) {
      wantedBy = [ "multi-user.target" ];
      restartIfChanged = false;
      path = [ config.nix.package pkgs.git ];
    };
  };
}
