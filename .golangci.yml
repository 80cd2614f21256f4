version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilnesserr, rowserrcheck, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
