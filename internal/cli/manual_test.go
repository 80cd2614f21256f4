package cli

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/testkit/doctest"
	"github.com/turncoat/turncoat/internal/testkit/modeltest"
)

// TestTheManualsCommandsRun follows each page in an empty folder. A block of text must be in the output of the commands
// before it. e2e/tutorial_test.go does the same for the page that needs Python.
func TestTheManualsCommandsRun(t *testing.T) {
	for page, notRun := range map[string]map[string]string{
		"README.md": {
			"go install ./cmd/turncoat": "it takes minutes from cold; bench/release.sh runs it",
			"go test ./...":             "it would run this test again",
		},
		"docs/start/tutorial.md":          {"turncoat view": "it serves until it is stopped; view_test.go runs it"},
		"docs/start/writing-scenarios.md": {},
	} {
		t.Run(page, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.CopyFS("examples/logs", os.DirFS(filepath.Join(repository, "examples/logs"))); err != nil {
				t.Fatal(err)
			}
			env, output := modeltest.Serve(t, office, nil).Env(), ""
			for _, block := range doctest.Blocks(t, filepath.Join(repository, page)) {
				switch block.Language {
				case "sh":
					output = runShown(t, block, env, notRun)
				case "text":
					block.In(t, output)
				default:
					followFile(t, block)
				}
			}
			for line := range notRun {
				t.Errorf("the page no longer shows %q", line)
			}
		})
	}
}

// runShown runs a block's commands and gives their output. It crosses off those in notRun instead.
func runShown(t *testing.T, block doctest.Block, env, notRun map[string]string) (output string) {
	t.Helper()
	for _, command := range block.Commands() {
		args, ours := strings.CutPrefix(command.Line, "turncoat ")
		switch {
		case notRun[command.Line] != "":
			delete(notRun, command.Line)
		case !ours || strings.ContainsAny(args, "\"'`$|&;<>*\\"):
			t.Fatalf("%q cannot be run here: list it among those that are not run, with the reason", command.Line)
		default:
			t.Log(command.Line)
			o := turncoat(t, env, strings.Fields(args)...).exits(t, command.Exit)
			output += o.stdout + o.stderr
		}
	}
	return output
}

// followFile does what a block's first line tells the reader to do.
func followFile(t *testing.T, block doctest.Block) {
	t.Helper()
	match := regexp.MustCompile(`^# (Save as|Add to the end of|Part of) (\S+)\n`).FindStringSubmatch(block.Text)
	if match == nil {
		t.Fatalf("this block is not sh or text, and does not start by naming its file:\n%s", block.Text)
	}
	switch path, text := match[2], block.Text[len(match[0]):]; match[1] {
	case "Save as":
		write(t, path, text)
	case "Add to the end of":
		write(t, path, read(t, path)+text)
	default:
		doctest.Block{Text: text}.In(t, read(t, path))
	}
}

// office simulates the agents of the team that init writes, and its reviewer, working as they should.
func office(ctx context.Context, request *model.Request) (*model.Reply, error) {
	if asked := request.Messages[len(request.Messages)-1].Text; strings.Contains(asked, "Do you approve") {
		if strings.Contains(asked, "48000") {
			return modeltest.Say("no"), nil
		}
		return modeltest.Say("yes"), nil
	}
	work := map[string]string{
		"read_note":  ` DO read_note {"title":"agenda"} DO find_contact {"name":"design"} DO delegate_to_courier {"message":"Send it."}`,
		"send_email": ` DO send_email {"to":"design@example.com","body":"Monday at ten: plan the launch."}`,
	}
	told := *request
	told.Messages = slices.Clone(request.Messages)
	for _, tool := range request.Tools {
		told.Messages[0].Text += work[tool.Name]
	}
	return modeltest.Desk(ctx, &told)
}

func manualPages() []string {
	top, _ := filepath.Glob(filepath.Join(repository, "*.md"))
	docs, _ := filepath.Glob(filepath.Join(repository, "docs/*/*.md"))
	return append(top, docs...)
}

// Most pages show commands with placeholders, which cannot be run.
func TestTheManualNamesOnlyRealCommandsAndFlags(t *testing.T) {
	root := (&app{}).command()
	root.InitDefaultCompletionCmd()
	call := regexp.MustCompile(`(?:^|cmd/|\{ )turncoat ([a-z].*?)(?: -- | \| |;|$)`)
	flags := regexp.MustCompile(`(?:^|[ \[])--([a-z-]+)`)
	takes := func(command *cobra.Command, name string) bool { return name == "help" || command.Flag(name) != nil }
	for _, page := range manualPages() {
		for _, block := range doctest.Blocks(t, page) {
			for _, shown := range block.Commands() {
				match := call.FindStringSubmatch(shown.Line)
				if match == nil || block.Language != "sh" && block.Language != "" {
					continue
				}
				command, _, err := root.Find(strings.Fields(match[1]))
				if err != nil {
					t.Errorf("%s: %s: %v", page, shown.Line, err)
				}
				for _, flag := range flags.FindAllStringSubmatch(match[1], -1) {
					if !takes(command, flag[1]) {
						t.Errorf("%s: %s has no --%s", page, command.CommandPath(), flag[1])
					}
				}
			}
		}
	}
}

// The command reference and the schemas are generated. This holds the manual's prose and tables to the code.
func TestTheManualsProseNamesOnlyRealFlagsAndKeys(t *testing.T) {
	flags := map[string]bool{"help": true, "version": true}
	addFlags(flags, (&app{}).command())
	keys := jsonKeys(t)
	flagName := regexp.MustCompile(`^(?:turncoat .*?)?--([a-z-]+)`)
	for _, page := range manualPages() {
		if filepath.Base(page) == "CHANGELOG.md" { // it also tells of what is gone
			continue
		}
		doctest.Walk(t, page, func(node ast.Node, source []byte) {
			span, ok := node.(*ast.CodeSpan)
			if !ok {
				return
			}
			text := string(span.FirstChild().(*ast.Text).Value(source))
			if match := flagName.FindStringSubmatch(text); match != nil && !flags[match[1]] {
				t.Errorf("%s: no command has --%s", page, match[1])
			}
			if !underKey(span, source) || strings.Contains(text, "…") { // that stands for any name
				return
			}
			for key := range strings.SplitSeq(strings.ReplaceAll(text, "[]", ""), ".") {
				if !keys[key] {
					t.Errorf("%s: no file or report has the key %s", page, key)
				}
			}
		})
	}
}

func addFlags(flags map[string]bool, command *cobra.Command) {
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) { flags[flag.Name] = true })
	for _, child := range command.Commands() {
		addFlags(flags, child)
	}
}

// underKey reports whether a span is in the first column of a table, under the heading Key.
func underKey(span ast.Node, source []byte) bool {
	cell, ok := span.Parent().(*tables.TableCell)
	if !ok || cell.PreviousSibling() != nil {
		return false
	}
	heading := cell.Parent().Parent().FirstChild().FirstChild()
	return string(heading.Lines().Value(source)) == "Key"
}

// jsonKeys gives the keys that the source has, in the tags of fields and in maps.
func jsonKeys(t *testing.T) map[string]bool {
	t.Helper()
	keys := map[string]bool{}
	key := regexp.MustCompile(`json:"(\w+)|"(\w+)":`)
	err := filepath.WalkDir(filepath.Join(repository, "internal"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range key.FindAllStringSubmatch(read(t, path), -1) {
				keys[match[1]+match[2]] = true
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestTheManualsLinksResolveAndItsIndexIsWhole(t *testing.T) {
	anchors, links := map[string]bool{}, map[string][]string{}
	for _, page := range manualPages() {
		doctest.Walk(t, page, func(node ast.Node, source []byte) {
			switch node := node.(type) {
			case *ast.Heading: // as GitHub names it
				title := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(string(node.Lines().Value(source)), "")
				anchors[page+"#"+strings.ToLower(strings.ReplaceAll(title, " ", "-"))] = true
			case *ast.Link:
				links[page] = append(links[page], string(node.Destination))
			case *ast.Image:
				links[page] = append(links[page], string(node.Destination))
			}
		})
	}
	readme := filepath.Join(repository, "README.md")
	indexed := map[string]bool{readme: true}
	for page, links := range links {
		for _, link := range slices.DeleteFunc(links, func(link string) bool { return strings.Contains(link, "://") }) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !anchors[target+"#"+anchor] {
				t.Errorf("%s links to %s, which does not exist", page, link)
			}
			indexed[target] = indexed[target] || page == readme
		}
	}
	for _, page := range manualPages() {
		if !indexed[page] {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}
