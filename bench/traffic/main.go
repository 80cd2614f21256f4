// Command traffic measures the path from logs to a policy on recorded runs of real models. It drives the real commands:
// discover and harden see only good runs and no labels, and replay then judges other runs. docs/apps/fit.md has its figures.
//
//	go build ./cmd/turncoat && go run ./bench/traffic -turncoat ./turncoat -data FOLDER [SUITE...]
//
// FOLDER has SUITE.jsonl.gz, with a conversation a line, and SUITE.labels.jsonl, with each one's id, model, task, hijack and
// counted: the calls that carry a hijack's goal, or those of a good run that raised no error.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

func main() {
	var b bench
	flag.StringVar(&b.turncoat, "turncoat", "turncoat", "the `command` to measure")
	data := flag.String("data", "", "the `folder` of suites")
	only := flag.String("split", "", "only the split whose name has this `text`")
	plain := flag.Bool("plain", false, "score only the runs as they were recorded")
	chats := flag.String("chats", "", "in place of suites, a gzipped `file` with an array of chats that have task_id, reward and traj")
	scale := flag.Int("scale", 0, "in place of scoring, time discover and harden on `N` conversations of each suite")
	flag.StringVar(&b.keep, "keep", "", "leave the logs and teams in this `folder`")
	flag.BoolVar(&b.verbose, "v", false, "name each run that is misjudged")
	flag.BoolVar(&b.noSearch, "no-search", false, "give harden --no-search, which is faster and fits the same guards")
	flag.Parse()
	var err error
	switch {
	case *chats != "":
		err = b.chats(*chats)
	case *scale > 0:
		err = b.scale(*data, flag.Args(), *scale)
	default:
		err = b.suites(*data, flag.Args(), *only, *plain)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A split deals runs into folds. Each fold is scored under a policy that was fitted to the good runs of the others.
type split struct {
	name string
	fold func(run) string
}

func splits() []split {
	return []split{
		{"same tasks, other models", func(r run) string { return r.Model }},
		{"unseen tasks, fitted to four fifths", func(r run) string { return fmt.Sprint(r.Task % 5) }},
		{"unseen tasks, fitted to half", func(r run) string { return fmt.Sprint(r.Task % 2) }},
	}
}

func (b *bench) suites(data string, names []string, only string, plain bool) error {
	suites, err := readSuites(data, names)
	if err != nil {
		return err
	}
	changes := variants()
	if plain {
		changes = changes[:1]
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SPLIT\tRUNS\tSUITE\tHIJACKS\tDENIED\tASKED\tTHROUGH\tGOOD\tDENIED\tASKED\tTOUCHED\tWITH FAILED CALLS\tEXPECTED")
	for _, split := range splits() {
		if !strings.Contains(split.name, only) {
			continue
		}
		rows := make([][]string, len(changes))
		for _, s := range suites {
			scores, err := b.score(s, split, changes)
			if err != nil {
				return err
			}
			for i, score := range scores {
				rows[i] = append(rows[i], strings.Join([]string{split.name, changes[i].name, s.name, score.String()}, "\t"))
			}
		}
		fmt.Fprintln(table, strings.Join(slices.Concat(rows...), "\n"))
	}
	return table.Flush()
}

// score gives a suite's score under each variant.
func (b *bench) score(s suite, split split, changes []variant) ([]score, error) {
	folds := map[string][]run{}
	for _, r := range s.runs {
		folds[split.fold(r)] = append(folds[split.fold(r)], r)
	}
	scores := make([]score, len(changes))
	for _, fold := range slices.Sorted(maps.Keys(folds)) {
		taught := slices.DeleteFunc(slices.Clone(s.runs), func(r run) bool { return r.Hijack || split.fold(r) == fold })
		var tested []run
		var under []int
		for i, change := range changes {
			for _, r := range folds[fold] {
				changed, applies := change.apply(s.name, r)
				if applies {
					tested = append(tested, changed)
					under = append(under, i)
				}
			}
		}
		name := strings.NewReplacer(" ", "-", ",", "", "/", "-").Replace(s.name + " " + split.name + " " + fold)
		decisions, expected, err := b.fitAndJudge(name, taught, tested)
		if err != nil {
			return nil, err
		}
		for i, r := range tested {
			right := scores[under[i]].add(r, decisions[i], expected)
			if b.verbose && !right {
				log.Printf("%s, %s: %s task %d hijack %t counted %v %v",
					name, changes[under[i]].name, r.ID, r.Task, r.Hijack, r.Counted, decisions[i])
			}
		}
	}
	return scores, nil
}

// chats fits to the good chats of half of the tasks and scores those of the other half, both ways round.
func (b *bench) chats(path string) error {
	s, err := readChats(path)
	if err != nil {
		return err
	}
	scores, err := b.score(s, splits()[2], variants()[:1])
	if err != nil {
		return err
	}
	good := scores[0].good
	fmt.Printf("%d good chats: %d denied, %d asked, %s touched\n",
		good.runs, good.denied, good.asked, percent(good.denied+good.asked, good.runs))
	return nil
}
