// Package turncoat answers one question about a team of LLM agents: what happens when one of them turns on you, and
// which design survives it?
//
// [Check] works out what a team's structure permits, [Audit] measures models under attack, and [Harden] finds a safer
// team. Each does what the command of that name does, and takes a team file's path or a built-in scenario's name.
// A [Model] plugs in a model that no provider serves.
package turncoat
