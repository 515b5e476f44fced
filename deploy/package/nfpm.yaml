# The .deb and the .rpm. scripts/dist sets the variables, and lays out the tree.
name: usher
version: ${VERSION}
version_schema: none
arch: ${GOARCH}
section: utils
license: Apache-2.0
maintainer: ${MAINTAINER}
description: |-
  Desktops for AI agents
  Usher is a headless Wayland compositor that gives each agent a seat of its own:
  an off-screen display, a sandboxed shell and an outline of its applications.

overrides:
  deb:
    depends: [bubblewrap (>= 0.8), dbus-daemon, xkb-data, fonts-dejavu-core, ca-certificates]
    recommends: [xdg-utils, file, xwayland]
  rpm:
    depends: [bubblewrap >= 0.8, dbus-daemon, xkeyboard-config, dejavu-sans-fonts, ca-certificates]
    recommends: [xdg-utils, file, xorg-x11-server-Xwayland]

contents:
  - {src: usher, dst: /usr/bin/usher, file_info: {mode: 0755}}
  - {src: deploy/config.toml, dst: /etc/usher/config.toml, type: config|noreplace}
  - {dst: /etc/usher, type: dir}
  - {dst: /etc/usher/runs, type: dir, file_info: {mode: 0700}}
  - {src: system/*, dst: /usr/lib/systemd/system/}
  - {src: user.service, dst: /usr/lib/systemd/user/usher.service}
  - {src: deploy/usher.sysusers, dst: /usr/lib/sysusers.d/usher.conf}
  - {dst: /usr/share/usher, type: dir}
  - {src: deploy/usher.apparmor, dst: /usr/share/usher/usher.apparmor}
  - {src: deploy/usher.nft, dst: /usr/share/usher/usher.nft}
  - {src: doc, dst: /usr/share/doc/usher, type: tree}
  - {src: share/man/man1/*, dst: /usr/share/man/man1/}
  - {src: share/bash-completion/completions/usher, dst: /usr/share/bash-completion/completions/usher}
  - {src: share/fish/vendor_completions.d/usher.fish, dst: /usr/share/fish/vendor_completions.d/usher.fish}
  - {src: share/zsh/site-functions/_usher, dst: /usr/share/zsh/vendor-completions/_usher, packager: deb}
  - {src: share/zsh/site-functions/_usher, dst: /usr/share/zsh/site-functions/_usher, packager: rpm}

scripts:
  postinstall: deploy/package/postinstall
  preremove: deploy/package/preremove
  postremove: deploy/package/postremove

rpm:
  # Else it is this machine's name.
  buildhost: usher
