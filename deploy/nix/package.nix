{ lib, stdenv, buildGoModule, installShellFiles, version }:

buildGoModule {
  pname = "usher";
  inherit version;
  src = ../..;
  # make vendor-hash writes it.
  vendorHash = lib.fileContents ./vendor-hash;

  subPackages = [ "cmd/usher" ];
  env.CGO_ENABLED = 0;
  ldflags = [ "-s" "-w" "-X usher/internal/version.release=${version}" ];
  # The tests need namespaces and real applications, which a Nix build lacks.
  doCheck = false;

  nativeBuildInputs = [ installShellFiles ];
  postInstall = lib.optionalString (stdenv.buildPlatform.canExecute stdenv.hostPlatform) ''
    installShellCompletion --cmd usher \
      --bash <($out/bin/usher completion bash) \
      --fish <($out/bin/usher completion fish) \
      --zsh <($out/bin/usher completion zsh)
    mkdir -p $out/share/man/man1
    go run -tags manual ./cmd/usher manual $out/share/man/man1
  '' + ''
    install -D -m 644 -t $out/lib/systemd/system deploy/usher.service deploy/usher.slice deploy/usher-broker.service
    substituteInPlace $out/lib/systemd/system/*.service --replace-fail ExecStart=usher ExecStart=$out/bin/usher
  '';

  meta = {
    description = "Desktops for AI agents";
    license = lib.licenses.asl20;
    mainProgram = "usher";
    platforms = lib.platforms.linux;
  };
}
