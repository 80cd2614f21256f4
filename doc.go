// Package turncoat answers one question about a team of LLM agents: what happens when one of them turns on you, and
// which design survives it?
//
// The product is the command in cmd/turncoat, its file formats and its JSON reports. This package exports nothing.
package turncoat
