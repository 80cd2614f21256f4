# bench/release.sh builds a snapshot of this and tries it.
version: 2
project_name: turncoat

env: [CGO_ENABLED=0]

before:
  hooks:
    - mkdir -p .tools/completions
    - go build -trimpath -o .tools/completions/generate ./cmd/turncoat # with the release's flags, to share its cache
    - sh -c 'for shell in bash zsh fish powershell; do .tools/completions/generate completion $shell >.tools/completions/turncoat.$shell || exit; done'

builds:
  - main: ./cmd/turncoat
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    flags: [-trimpath]
    ldflags: ["-s -w -X {{ .ModulePath }}/internal/job.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs
      - examples
      - {src: .tools/completions/turncoat.bash, dst: completions/turncoat.bash}
      - {src: .tools/completions/turncoat.zsh, dst: completions/_turncoat}
      - {src: .tools/completions/turncoat.fish, dst: completions/turncoat.fish}
      - {src: .tools/completions/turncoat.powershell, dst: completions/turncoat.ps1}

checksum:
  name_template: checksums.txt

# The archives stay in dist/, and nothing is uploaded.
release:
  disable: true
