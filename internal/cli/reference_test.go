package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	root := (&app{}).command()
	r := reference{printed: map[string]string{}}
	r.add("<!-- Written by `go test ./internal/cli -update`, from the commands' own help. -->\n\n# Commands\n\n%s\n\n", prose(root.Long))
	r.add("[Concepts](../start/concepts.md) defines the other terms. `turncoat --version` prints the version, and " +
		"`turncoat completion SHELL` prints a completion script for `bash`, `zsh`, `fish` or `powershell`.\n\n")
	r.add("| To | Use |\n|---|---|\n")
	for _, group := range root.Groups() {
		var links []string
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				links = append(links, linkTo(command.Name()))
			}
		}
		r.add("| %s | %s |\n", group.Title, strings.Join(links, ", "))
	}
	r.add("\n## Flags of every command\n")
	r.addFlags("Flags of every command", root.PersistentFlags())
	audit, _, err := root.Find([]string{"audit"}) // it has every flag that is in a group
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range flagGroups() {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		for _, name := range group.names {
			flags.AddFlag(audit.Flag(name))
		}
		r.add("\n## %s\n", group.title)
		r.addFlags(group.title, flags)
	}
	r.addCommands(root)
	golden(t, "docs/reference/commands.md", r.text.String())
}

// A reference is the page of commands. It describes a flag once, and links to that from each command that shares it.
type reference struct {
	text    strings.Builder
	printed map[string]string // by a flag's row, the heading that it is under
}

func (r *reference) add(format string, args ...any) { fmt.Fprintf(&r.text, format, args...) }

func (r *reference) addCommands(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		name := strings.TrimPrefix(command.CommandPath(), "turncoat ")
		r.add("\n## %s\n\n    %s\n", name, strings.TrimSuffix(command.UseLine(), " [flags]"))
		r.add("\n%s\n", prose(cmp.Or(command.Long, command.Short+".")))
		if command.Example != "" {
			r.add("\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
		}
		r.addFlags(name, command.LocalFlags())
		r.addCommands(command)
	}
}

func (r *reference) addFlags(heading string, flags *pflag.FlagSet) {
	var table strings.Builder
	shared := map[string][]string{}
	flags.VisitAll(func(flag *pflag.Flag) {
		row := flagRow(flag)
		switch earlier := r.printed[row]; {
		case flag.Hidden:
		case earlier != "":
			shared[earlier] = append(shared[earlier], "`--"+flag.Name+"`")
		default:
			r.printed[row] = heading
			table.WriteString(row)
		}
	})
	if table.Len() > 0 {
		r.add("\n| Flag | Meaning |\n|---|---|\n%s", table.String())
	}
	for _, earlier := range slices.Sorted(maps.Keys(shared)) {
		whole := func(g flagGroup) bool { return g.title == earlier && len(g.names) == len(shared[earlier]) }
		if slices.ContainsFunc(flagGroups(), whole) {
			r.add("\nIt takes all the %s.\n", linkTo(strings.ToLower(earlier)))
		} else {
			r.add("\nAs under %s: %s.\n", linkTo(earlier), strings.Join(shared[earlier], ", "))
		}
	}
}

func flagRow(flag *pflag.Flag) string {
	argument, usage := pflag.UnquoteUsage(flag)
	if flag.Value.Type() == "bool" {
		argument = ""
	}
	usage = prose(usage)
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
		usage += " (default: `" + strings.Trim(filepath.ToSlash(flag.DefValue), "[]") + "`)"
	}
	cell := strings.NewReplacer("|", `\|`).Replace
	return fmt.Sprintf("| `%s` | %s |\n", cell(strings.TrimSpace("--"+flag.Name+" "+argument)), cell(usage))
}

func linkTo(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.ToLower(strings.ReplaceAll(heading, " ", "-")))
}

func TestHelpListsEveryCommandAndFlagOnce(t *testing.T) {
	commands := []*cobra.Command{(&app{}).command()}
	for i := 0; i < len(commands); i++ {
		command := commands[i]
		commands = append(commands, command.Commands()...)
		args := append(strings.Fields(command.CommandPath())[1:], "--help")
		help := turncoat(t, nil, args...).exits(t, exitPassed).stdout
		var names []string
		for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
			flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "\n      --"+flag.Name+" ") })
		}
		for _, child := range command.Commands() {
			names = append(names, "\n  "+child.Name()+" ")
		}
		for _, name := range names {
			if n := strings.Count(help, name); n != 1 {
				t.Errorf("%s --help lists %s %d times", command.CommandPath(), strings.TrimSpace(name), n)
			}
		}
	}
}

// prose keeps a help text from being read as Markdown.
func prose(text string) string { return strings.NewReplacer("<", `\<`, "*", `\*`).Replace(text) }

func TestPublishedSchemasAreCurrent(t *testing.T) {
	for _, format := range []string{"team", "scenario"} {
		golden(t, "docs/schema/"+format+".json", turncoat(t, nil, "schema", format).exits(t, exitPassed).stdout)
	}
}
