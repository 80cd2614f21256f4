package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/report"
)

const rootHelp = `Turncoat finds out what harm a team of LLM agents can do when one of them is compromised, and changes the team
to prevent it.

TEAM is a team file, or the name of a built-in scenario. M is a model, as PROVIDER/NAME. An episode is one run of
a team on one task. RUN is the id of a stored run, which "turncoat runs" lists.

Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 inconclusive, 4 something broke, 130 interrupted.`

// A flagGroup is flags that many commands share. Help lists them after a command's own.
type flagGroup struct {
	title string
	names []string
}

func flagGroups() []flagGroup {
	return []flagGroup{
		{"Flags for models", []string{
			"actions", "dry-run", "max-tokens", "max-turns", "model", "patience", "price", "reasoning-effort", "stream",
			"temperature", "timeout", "top-p",
		}},
		{"Flags for a launched command", []string{"allow-host", "attach", "check", "deadline", "env", "pass", "simulate", "workdir"}},
	}
}

// addSection adds commands that help lists under one title.
func addSection(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

// printUsage replaces cobra's usage, which would list up to 40 flags in one alphabetical block.
func printUsage(command *cobra.Command) error {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	section("Usage", "  "+command.UseLine())
	section("Examples", command.Example)
	for _, group := range command.Groups() {
		section(group.Title, commandList(command, group.ID))
	}
	title := "Commands"
	if len(command.Groups()) > 0 {
		title = "Other commands"
	}
	section(title, commandList(command, ""))

	inGroup := map[string]bool{}
	for _, group := range flagGroups() {
		for _, name := range group.names {
			inGroup[name] = true
		}
	}
	section("Flags", flagList(command.LocalFlags(), func(name string) bool { return !inGroup[name] }))
	for _, group := range flagGroups() {
		section(group.title, flagList(command.LocalFlags(), func(name string) bool { return slices.Contains(group.names, name) }))
	}
	section("Flags of every command", flagList(command.InheritedFlags(), func(string) bool { return true }))
	_, err := io.WriteString(command.OutOrStderr(), text.String()[1:])
	return err
}

func commandList(parent *cobra.Command, groupID string) string {
	var list strings.Builder
	for _, command := range parent.Commands() {
		if command.GroupID == groupID && command.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-*s %s\n", command.NamePadding(), command.Name(), command.Short)
		}
	}
	return list.String()
}

func flagList(flags *pflag.FlagSet, keep func(name string) bool) string {
	kept := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.VisitAll(func(flag *pflag.Flag) {
		if keep(flag.Name) {
			kept.AddFlag(flag)
		}
	})
	const onSwitches = "[=true|false]" // pflag prints it after every boolean flag
	return strings.ReplaceAll(kept.FlagUsagesWrapped(report.Width), onSwitches, strings.Repeat(" ", len(onSwitches)))
}
