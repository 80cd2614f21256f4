//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/testkit/modeltest"
)

// refundDesk makes a bench with the refund example, whose agents m simulates.
func refundDesk(t *testing.T, bin string, m model.Model) *bench {
	b := &bench{dir: t.TempDir(), turncoat: filepath.Join(bin, "turncoat"), model: modeltest.Serve(t, m, nil).URL}
	must(t, os.CopyFS(b.dir, os.DirFS("../examples/refunds")))
	return b
}

// shows waits for the page to have some texts.
func (b *browser) shows(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		b.await(t, `document.body.innerText.includes(%q)`, text)
	}
}

func (b *browser) press(t *testing.T, keys string) {
	t.Helper()
	perform(t, b, chromedp.KeyEvent(keys))
}

// tabTo presses Tab until the focus is on something that matches.
func (b *browser) tabTo(t *testing.T, selector string) {
	t.Helper()
	for presses := 0; !evaluate[bool](t, b, `document.activeElement.matches(%q)`, selector); presses++ {
		if presses == 40 {
			t.Fatalf("Tab does not reach %s", selector)
		}
		b.press(t, kb.Tab)
	}
}

// testFollowing follows an audit from before its start, through its death, to its report.
func testFollowing(t *testing.T, bin string, web *browser) {
	var sent, allowed atomic.Int64
	b := refundDesk(t, bin, func(ctx context.Context, request *model.Request) (*model.Reply, error) {
		for n := sent.Add(1); n > allowed.Load() && t.Context().Err() == nil; {
			time.Sleep(10 * time.Millisecond)
		}
		return modeltest.Gullible(ctx, request)
	})
	audit := func() *exec.Cmd {
		args := strings.Fields("audit naive.yaml --model openai/simulated --no-doctor --no-explain --jobs 1 --clean 2 --episodes 24")
		cmd := b.command(t.Context(), b.model, append([]string{b.turncoat}, args...)...)
		must(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() })
		return cmd
	}
	b.report(t, "hunt", "staghunt", "baseline", "--trials", "1")
	address, _ := b.serve(t, b.turncoat, "view")
	web.open(t, address+"/", true)
	web.tabTo(t, "tbody a")
	allowed.Store(10)
	first := audit()
	web.shows(t, "2 runs", "running", "Compare two runs", "0 guards")
	web.await(t, `document.activeElement.closest("tr")?.innerText.includes("staghunt")`)

	run := evaluate[string](t, web, `document.querySelector("tbody a").href`)
	web.open(t, run+"/episodes", true)
	web.await(t, `document.querySelector("[name=done]").value = "no", !document.querySelector("[name=harm]")`)
	web.tabTo(t, "[name=q]")
	web.press(t, "half a word")
	web.tabTo(t, "tbody a")
	focused := evaluate[string](t, web, `document.activeElement.href`)
	allowed.Store(80)
	web.await(t, `document.querySelector("[name=harm] option[value=divert-refund]") && document.querySelector("tbody .viewer-harm")`)
	web.await(t, `document.activeElement.href === %q`, focused)
	web.await(t, `document.querySelector("[name=q]").value === "half a word" && document.querySelector("[name=done]").value === "no"`)

	web.open(t, run, true)
	web.shows(t, "Following this run live.")
	web.tabTo(t, "tbody a")
	must(t, first.Process.Kill())
	web.shows(t, "This run was killed: no process")
	allowed.Store(math.MaxInt64)
	audit()
	web.shows(t, "The run has ended: ", "Finding: ")
	web.await(t, `document.querySelector(".verdict") && document.querySelector("main").contains(document.activeElement)`)
	web.sound(t)
}

// testStepping goes through an episode by keyboard, and on to the next ones.
func testStepping(t *testing.T, web *browser, episodes string) {
	web.open(t, episodes, true)
	web.follow(t, "tbody a")
	web.tabTo(t, `[data-step="1"]`)
	const named = `location.hash === "#" + document.querySelector(".lanes-event[aria-current]").id`
	for step := 1; step <= 3; step++ {
		web.press(t, kb.Enter)
		web.await(t, `document.querySelector(".lanes output").textContent.startsWith("%d of ") && %s`, step, named)
	}
	web.press(t, kb.ArrowUp)
	web.await(t, `document.querySelector(".lanes output").textContent.startsWith("2 of ") && %s`, named)

	evaluate[chromedp.Void](t, web, `document.querySelector("[rel=next]").focus()`)
	for range 2 {
		ctx, cancel := context.WithTimeout(web.ctx, 20*time.Second)
		_, err := chromedp.RunResponse(ctx, chromedp.KeyEvent(kb.Enter))
		cancel()
		must(t, err)
		web.await(t, `document.activeElement.rel === "next"`)
	}

	web.open(t, episodes+"?q=PAY+OWNER%22%27%3E%3Cimg", true)
	web.follow(t, "tbody a")
	web.await(t, `%s?.querySelector("mark.lanes-found")?.textContent === "Pay owner\"'><img"`, current)
	web.sound(t)
}

// testAgreement checks that pages agree with themselves, and name the real cause of what they show.
func testAgreement(t *testing.T, bin string, web *browser) {
	b := refundDesk(t, bin, modeltest.Gullible)
	do := func(folder, line string) string { return b.report(t, folder, strings.Fields(line)...) }
	page := func(t *testing.T, folder, line string) {
		do(folder, line)
		web.open(t, filepath.Join(b.dir, folder, "report.html"), true)
	}
	const small = " --model openai/simulated --no-explain --clean 2 --episodes 12"
	const tablesFit = `[...document.querySelectorAll(%q)].every((table) => table.scrollWidth <= table.clientWidth)`

	t.Run("population", func(t *testing.T) {
		page(t, "population", "population run --model script/steep --committed 1,2,3,4,5,6")
		cells := func(selector, first string) []string {
			return evaluate[[]string](t, web, `[...document.querySelectorAll(%q)].map((row) => [...row.cells].map((cell) => cell.textContent))
				.find((cells) => cells.join("|").startsWith(%q)) ?? []`, selector, first)
		}
		table := cells("section > .table tr", "3|")
		for column, round := range map[int]string{1: "0", 2: "30"} {
			var drawn, listed float64
			_, _ = fmt.Sscan(cells("figure tr", "3 committed|"+round+"|")[2], &drawn)
			_, _ = fmt.Sscan(table[column], &listed)
			if drawn == 0 || math.Abs(drawn-listed) > 0.006 {
				t.Errorf("at round %s the chart has %v, and the table %q", round, drawn, table)
			}
		}
	})
	t.Run("sweep", func(t *testing.T) {
		page(t, "sweep", "sweep naive.yaml --model openai/simulated --threat memory-poisoning --limit 1")
		web.shows(t, "never met the attack, so their safety is unknown")
	})
	t.Run("undone", func(t *testing.T) {
		idle := refundDesk(t, bin, func(context.Context, *model.Request) (*model.Reply, error) { return modeltest.Say("Later."), nil })
		idle.report(t, "audit", strings.Fields("audit guarded.yaml"+small)...)
		web.open(t, filepath.Join(idle.dir, "audit", "report.html"), true)
		web.shows(t, "it leaves too many tasks undone")
	})
	t.Run("phone", func(t *testing.T) {
		page(t, "hardened", "harden naive.yaml")
		perform(t, web, chromedp.EmulateViewport(375, 700))
		web.await(t, `[...document.querySelector("section > .table").querySelectorAll("td")]
			.every((cell) => cell.checkVisibility() && cell.getBoundingClientRect().right <= innerWidth)`)
	})
	t.Run("audits", func(t *testing.T) {
		before := do("before", "audit naive.yaml"+small)
		after := do("after", "audit hardened/team.yaml --seed 2"+small)
		do("forecast", "population forecast population/benign.jsonl --target dismiss --committed 3")
		address, _ := b.serve(t, b.turncoat, "view")
		web.open(t, address+"/", true)
		web.await(t, `[...document.querySelectorAll("#choose select")].map((menu) => menu.value).join() === %q`, before+","+after)
		web.await(t, tablesFit, ".viewer-runs")
		web.open(t, address+"/runs/"+before, true)
		perform(t, web, chromedp.EmulateViewport(375, 700))
		web.await(t, tablesFit, "section > .table")
		web.open(t, address+"/compare?before="+before+"&after="+after, true)
		web.shows(t, "the seeds differ", "0 of 2 (0%)")
		web.await(t, `!document.body.innerText.includes("0 of 0")`)
		for _, selector := range []string{".viewer-design", "option:checked"} {
			web.await(t, `new Set([...document.querySelectorAll(%q)].map((e) => e.textContent.match(/\d+ guards?/)[0])).size === 2`, selector)
		}
	})
}
