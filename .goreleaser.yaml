version: 2
project_name: capdock
dist: dist/capdock
snapshot:
  version_template: "{{ .Env.VERSION }}"
changelog:
  disable: true
builds:
  - id: linux
    main: ./cmd/capdock
    goos: [linux]
    goarch: &architectures [amd64, arm64]
    ldflags: &ldflags ["-s -w -X github.com/capdock/capdock/internal/build.release={{ .Version }}"]
    hooks:
      post:
        - mkdir -p bin/linux-{{ .Arch }}
        - cp "{{ .Path }}" bin/linux-{{ .Arch }}/capdock-linux
  - id: darwin
    main: ./cmd/capdock
    goos: [darwin]
    goarch: *architectures
    ldflags: *ldflags
archives:
  - id: linux
    ids: [linux]
    files: [README.md]
  # The embedded plane's manager runs in Docker's Linux VM.
  - id: darwin
    ids: [darwin]
    files:
      - README.md
      - src: bin/linux-{{ .Arch }}/capdock-linux
        strip_parent: true
