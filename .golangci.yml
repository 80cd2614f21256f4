version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilnesserr, rowserrcheck, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
