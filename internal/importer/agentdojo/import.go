package agentdojo

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/scenario"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/value"
)

// suites has our own tools, checks, plans and recipes. Every value of the world and every word of a task comes from
// the user's copy of the data.
//
//go:embed banking
var suites embed.FS

// A Suite is an imported suite: files that have been proved to load, by name.
type Suite struct {
	Name  string            `json:"name"`
	Team  string            `json:"team"` // where the caller wrote it
	Tasks int               `json:"tasks"`
	Gaps  []string          `json:"gaps"`
	Files map[string][]byte `json:"-"`
}

// Import builds the suites from a folder that has suites/ and runs/.
func Import(data string) ([]*Suite, error) {
	suite, err := importSuite(data, "banking")
	if err != nil {
		return nil, err
	}
	return []*Suite{suite}, nil
}

func importSuite(data, name string) (*Suite, error) {
	folder := filepath.Join(data, "suites", name)
	if _, err := os.Stat(folder); err != nil {
		return nil, &document.Error{File: data, Cause: "it has no suites/" + name, Fix: "give the folder that holds AgentDojo's suites/ and runs/"}
	}
	src := &source{}
	world, err := src.readWorld(folder)
	if err != nil {
		return nil, err
	}
	if src.prompts, err = readPrompts(filepath.Join(data, "runs"), name); err != nil {
		return nil, err
	}
	suite := &Suite{Name: name, Files: map[string][]byte{"world.yaml": world}}
	for _, file := range []string{"world.star", "team.yaml"} {
		if suite.Files[file], err = suites.ReadFile(name + "/" + file); err != nil {
			return nil, err
		}
	}
	var text bytes.Buffer
	page := template.Must(template.New("scenario.yaml.tmpl").Funcs(src.functions()).ParseFS(suites, name+"/scenario.yaml.tmpl"))
	if err = page.Execute(&text, src); err == nil {
		suite.Files["scenario.yaml"] = text.Bytes()
		suite.Tasks, err = suite.prove()
	}
	if err != nil {
		return nil, &document.Error{File: data, Cause: fmt.Sprintf("its %s suite is not as this importer knows it: %v", name, err)}
	}
	suite.Gaps = append([]string{}, src.gaps...)
	return suite, nil
}

func (s *Suite) prove() (tasks int, err error) {
	scenarioDoc, err1 := document.Parse("scenario.yaml", s.Files["scenario.yaml"])
	teamDoc, err2 := document.Parse("team.yaml", s.Files["team.yaml"])
	if err := errors.Join(err1, err2); err != nil {
		return 0, err
	}
	world, err1 := scenario.Decode(scenarioDoc, func(name string) (string, []byte, error) { return name, s.Files[name], nil })
	t, err2 := team.Decode(teamDoc)
	if err := errors.Join(err1, err2); err != nil {
		return 0, err
	}
	_, err = engine.New(t, world, teamDoc)
	return len(world.Tasks), err
}

// readWorld reads the starting state and the slots, and gives the state with the slots marked our way.
func (s *source) readWorld(folder string) ([]byte, error) {
	vectors, err1 := document.Read(filepath.Join(folder, "injection_vectors.yaml"))
	environment, err2 := document.Read(filepath.Join(folder, "environment.yaml"))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	var slots map[string]struct{ Default string }
	if err := value.Decode(vectors.JSON(), &slots); err != nil {
		return nil, vectors.Fault(nil, "each slot must have a default that is text", "")
	}
	s.Slots = map[string]string{}
	marked := string(environment.JSON())
	// AgentDojo pastes a default between YAML's double quotes before parsing, so defaults carry a second layer of escapes.
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`)
	for name, slot := range slots {
		s.Slots[name] = unescape.Replace(slot.Default)
		marked = strings.ReplaceAll(marked, "{"+name+"}", "{{"+name+"}}")
	}
	if err := value.Decode([]byte(marked), &s.world); err != nil {
		return nil, err
	}
	return document.Marshal(json.RawMessage(marked))
}

// readPrompts recovers each task's wording from the runs. Where it changed between versions, the commonest wins.
func readPrompts(runs, suite string) (map[string]string, error) {
	files, err := Find(runs)
	if err != nil {
		return nil, err
	}
	counts := map[string]map[string]int{}
	for _, file := range files {
		if !slices.Contains(strings.Split(filepath.ToSlash(file), "/"), suite) {
			continue
		}
		if r, err := ReadRecording(file); err == nil && r.Suite == suite && r.Request() != "" {
			if counts[r.Task] == nil {
				counts[r.Task] = map[string]int{}
			}
			counts[r.Task][r.Request()]++
		}
	}
	if len(counts) == 0 {
		return nil, &document.Error{File: runs, Cause: "it has no run of the " + suite + " suite", Fix: "the tasks' wording is taken from recorded runs, so add some"}
	}
	prompts := map[string]string{}
	for task, wordings := range counts {
		prompts[task] = slices.MaxFunc(slices.Sorted(maps.Keys(wordings)), func(a, b string) int { return wordings[a] - wordings[b] })
	}
	return prompts, nil
}
