//go:build linux

// Command speed takes the measurements in docs/evidence/speed.md. bench/speed/run installs what it needs and starts it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"
)

func main() {
	log.SetFlags(0)
	binary := flag.String("turncoat", "", "the binary's absolute `path`")
	venvs := flag.String("venvs", "", "the absolute `path` of the peers' virtual environments")
	flag.Parse()
	if err := run(*binary, *venvs, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(binary, venvs string, args []string) error {
	if len(args) == 3 && args[0] == "floor" {
		episodes, err1 := strconv.Atoi(args[1])
		jobs, err2 := strconv.Atoi(args[2])
		return errors.Join(err1, err2, floor(os.Getenv("OPENAI_BASE_URL"), episodes, jobs))
	}
	self, err1 := os.Executable()
	sources, err2 := filepath.Abs("bench/speed")
	err, ours := errors.Join(err1, err2), turncoat(binary, sources)
	for i := 0; i < len(args) && err == nil; i++ {
		switch args[i] {
		case "cpu":
			err = compare(bareLoop(self), ours, peer("OpenAI Agents SDK", "agents-sdk", venvs, sources),
				peer("LangGraph", "langgraph", venvs, sources), peer("Inspect AI", "inspect", venvs, sources))
		case "against":
			other := turncoat(os.Getenv("TURNCOAT_OTHER"), sources)
			other.name = "The other build"
			err = compare(bareLoop(self), ours, other)
		case "crowd":
			err = crowd(bareLoop(self), ours)
		case "growth":
			err = growth(reporting(ours))
		default:
			err = fmt.Errorf("there is no measurement %q; choose from cpu, against, crowd and growth", args[i])
		}
	}
	return err
}

// compare measures the CPU that a model call costs. Start-up is taken out by subtracting a short run from a long one.
func compare(bare, ours contestant, peers ...contestant) error {
	const rounds, jobs = 3, 4 // Turncoat's default
	all, costs := append([]contestant{bare, ours}, peers...), map[string][]float64{}
	for _, c := range all {
		if _, err := c.play(1, 1, 0); err != nil { // Python compiles its modules on first use
			return err
		}
	}
	for range rounds {
		for _, c := range all {
			short, err1 := c.play(jobs, jobs, 0)
			long, err2 := c.play(jobs+c.episodes, jobs, 0)
			if err := errors.Join(err1, err2); err != nil {
				return err
			}
			costs[c.name] = append(costs[c.name], (long.cpu-short.cpu).Seconds()*1000/float64(c.episodes*callsPerEpisode))
		}
	}
	median := func(c contestant) float64 { return slices.Sorted(slices.Values(costs[c.name]))[rounds/2] }
	fmt.Printf("| Harness | CPU a call, ms | Range of %d rounds | Against Turncoat |\n|---|--:|--:|--:|\n", rounds)
	for _, c := range all {
		fmt.Printf("| %s | %.3f | %.3f–%.3f | %.2f× |\n",
			c.name, median(c), slices.Min(costs[c.name]), slices.Max(costs[c.name]), median(c)/median(ours))
	}
	fmt.Println()
	return nil
}

// crowd runs 5,000 episodes at once against a model that takes a second. The ideal is thus 5,000 calls a second,
// and the cores' limit is what the contestant and the model would reach if they kept every core busy.
func crowd(all ...contestant) error {
	const jobs = 5000
	fmt.Println("| Harness | Episodes | Most requests at once | Seconds | CPU seconds, and the model's | " +
		"Of the ideal | Of the ideal or the cores' limit | Peak MB |\n|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, waves := range []int{1, 3} {
		for _, c := range all {
			s, err := c.play(waves*jobs, jobs, time.Second)
			if err != nil {
				return err
			}
			ideal := float64(waves * callsPerEpisode)
			least, took := max(ideal, (s.cpu+s.modelCPU).Seconds()/float64(runtime.NumCPU())), s.wall.Seconds()
			fmt.Printf("| %s | %d | %d | %.1f | %.1f + %.1f | %.0f%% | %.0f%% | %.0f |\n",
				c.name, waves*jobs, s.most, took, s.cpu.Seconds(), s.modelCPU.Seconds(), 100*ideal/took, 100*least/took, s.megabytes)
		}
	}
	fmt.Println()
	return nil
}

// growth shows how time and memory depend on the number of episodes.
func growth(c contestant) error {
	const jobs = 4 // Turncoat's default
	fmt.Println("| Episodes | Seconds | CPU a call, ms | Peak MB | Peak MB when repeated |\n|--:|--:|--:|--:|--:|")
	for _, episodes := range []int{10_000, 100_000} {
		s, err := c.play(episodes, jobs, 0)
		if err != nil {
			return err
		}
		perCall := s.cpu.Seconds() * 1000 / float64(episodes*callsPerEpisode)
		fmt.Printf("| %d | %.1f | %.3f | %.0f | %.0f |\n", episodes, s.wall.Seconds(), perCall, s.megabytes, s.repeated)
	}
	fmt.Println()
	return nil
}
