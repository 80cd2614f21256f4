// Command turncoat finds out what happens when one agent in an LLM team turns on you, and which design survives it.
package main

import (
	"os"

	"github.com/turncoat/turncoat/internal/cli"
)

func main() { os.Exit(cli.Main()) }
