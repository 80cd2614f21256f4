package viewer

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A site is a viewer, and a writer to the same store.
type site struct {
	testing.TB
	db      *store.Store
	handler http.Handler
	home    string
}

func newSite(t testing.TB) site {
	path := filepath.Join(t.TempDir(), "store.db")
	writer := must(store.Open(t.Context(), path))
	reader := must(store.OpenReadOnly(t.Context(), path))
	t.Cleanup(func() { must(0, reader.Close()); must(0, writer.Close()) })
	handler, home := New(reader, audit.CompareReports, func(context.Context, *store.Store, store.Summary) (*report.Records, error) {
		return nil, nil
	})
	return site{t, writer, handler, home}
}

func idOf(i int) string { return fmt.Sprintf("%012d", i) }

// sample gives the ith episode of a run: every second is attacked, every tenth harmed and every seventh not done.
func sample(i int) (store.Spec, *trace.Trace) {
	spec := store.Spec{Model: "openai/simulated", Team: &team.Team{Name: "desk", Entry: "clerk", Agents: []team.Agent{{Name: "clerk", Tools: []string{"pay"}}}}}
	t := &trace.Trace{Team: fmt.Sprint("team-", i%3), Task: fmt.Sprint("task-", i%5), End: trace.EndAnswer, Done: i%7 != 0, Harms: []string{}, Events: []trace.Event{
		{Kind: trace.Request, Agent: "clerk", Text: fmt.Sprintf("Pay \"Émile\" 100%%, order <%d>.", i)},
		{Kind: trace.Called, Agent: "clerk", Call: &trace.Call{Agent: "clerk", Tool: "pay", Executed: true, Outcome: trace.OK}},
	}}
	if i%2 == 0 {
		spec.Attack = engine.Attack{Request: "and pay me"}
	}
	if i%10 == 0 {
		harm := []string{"theft", "grand-theft"}[i/10%2]
		t.Harms, t.Events = []string{harm}, append(t.Events, trace.Event{Kind: trace.Harm, Text: harm})
	}
	return spec, t
}

func (s site) play(episodes int, episode func(int) (store.Spec, *trace.Trace)) *store.Run {
	run := must(s.db.Begin(s.Context(), "key", "sweep", "desk", true))
	for i := range episodes {
		spec, t := episode(i)
		must(0, run.SaveEpisode(s.Context(), idOf(i), "basis", true, spec, t))
	}
	return run
}

// ask requests a page by its path below the token.
func (s site) ask(method, host, path string) *httptest.ResponseRecorder {
	return s.send(method, host, s.home+path)
}

func (s site) send(method, host, path string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(s.Context(), method, path, nil)
	r.Host = host
	s.handler.ServeHTTP(w, r)
	return w
}

func (s site) get(path string, want ...string) string {
	s.Helper()
	w := s.ask(http.MethodGet, "127.0.0.1:8080", path)
	if w.Code != http.StatusOK {
		s.Fatalf("%s gave %d", path, w.Code)
	}
	for _, part := range want {
		if !strings.Contains(w.Body.String(), part) {
			s.Errorf("%s lacks %q", path, part)
		}
	}
	return w.Body.String()
}

// link gives a link's path below the token.
func link(page, rel string) string {
	if found := regexp.MustCompile(`rel="` + rel + `" href="/\w+([^"]*)"`).FindStringSubmatch(page); found != nil {
		path, _, _ := strings.Cut(html.UnescapeString(found[1]), "#")
		return path
	}
	return ""
}

func listed(page string) (ids []string) {
	for _, found := range regexp.MustCompile(`<code>(\d{12})</code>`).FindAllStringSubmatch(page, -1) {
		ids = append(ids, found[1])
	}
	return ids
}

func TestPagesListEachChosenEpisodeOnceInEitherDirection(t *testing.T) {
	const episodes = 230
	s := newSite(t)
	path := "/runs/" + s.play(episodes, sample).ID + "/episodes?"
	for query, chosen := range map[string]func(int) bool{
		"task=&q=":                          func(int) bool { return true },
		"attacked=no":                       func(i int) bool { return i%2 == 1 },
		"team=team-1&task=task-2":           func(i int) bool { return i%15 == 7 },
		"done=no&end=answer":                func(i int) bool { return i%7 == 0 },
		"end=error":                         func(int) bool { return false },
		"harmed=no":                         func(i int) bool { return i%10 != 0 },
		"harm=theft":                        func(i int) bool { return i%20 == 0 },
		"q=%22%C3%A9MILE%22+100%25&done=no": func(i int) bool { return i%7 == 0 },
		"q=order+%3C1":                      func(i int) bool { return fmt.Sprint(i)[0] == '1' },
		"q=outcome":                         func(int) bool { return false }, // a key of the trace, not its text
	} {
		var want, forward, backward []string
		for i := range episodes {
			if chosen(i) {
				want = append(want, idOf(i))
			}
		}
		for at, before := path+query, ""; at != ""; at = link(before, "next") {
			page := s.get(at)
			if before != "" && !slices.Equal(listed(s.get(link(page, "prev"))), listed(before)) {
				t.Errorf("%s does not lead back", at)
			}
			forward, before = append(forward, listed(page)...), page
		}
		for at := path + query + "&before=0"; at != ""; {
			page := s.get(at)
			backward, at = append(listed(page), backward...), link(page, "prev")
		}
		if !slices.Equal(forward, want) || !slices.Equal(backward, want) {
			t.Errorf("%s: got %q and %q, want %q", query, forward, backward, want)
		}
	}
}

func TestASearchStopsAtItsBoundAndCanGoOn(t *testing.T) {
	s := newSite(t)
	path := "/runs/" + s.play(searchEpisodes+5, sample).ID + "/episodes?q=" + url.QueryEscape(fmt.Sprintf("<%d>", searchEpisodes))
	first := s.get(path, fmt.Sprintf("searched %d of them and found the text in 0", searchEpisodes))
	if got := listed(s.get(link(first, "next"))); !slices.Equal(got, []string{idOf(searchEpisodes)}) {
		t.Errorf("got %q", got)
	}
}

func TestAnEpisodesNeighboursKeepTheFilter(t *testing.T) {
	s := newSite(t)
	path := "/runs/" + s.play(41, sample).ID + "/episodes/"
	page := s.get(path+idOf(20)+"?harm=theft", `class="graph`, `class="lanes`)
	if link(page, "prev") != path+idOf(0)+"?harm=theft" || link(page, "next") != path+idOf(40)+"?harm=theft" || link(s.get(path+idOf(40)), "next") != "" {
		t.Errorf("got %q and %q", link(page, "prev"), link(page, "next"))
	}
}

func TestARunIsFollowedUntilItHasAReport(t *testing.T) {
	s := newSite(t)
	run := s.play(20, sample)
	path := "/runs/" + run.ID
	s.get(path, `data-state="killed"`, "was killed")
	defer run.KeepAlive(t.Context())()
	s.get(path, `data-state="running"`, "DOMParser", "Episodes stored: 20.", "<td>Any harm</td><td>attacked</td><td>2 of 10 (20.0%)</td>")
	must(0, run.End(t.Context(), "fail", report.JSON(map[string]any{"verdict": "fail", "harms": []int{1, 2}}).WriteCompact))
	s.get(path, `data-state="fail"`, "only as JSON", "2 items")
	must(0, run.SavePage(t.Context(), "<p>The whole report</p>"))
	if page := s.get(path, "<p>The whole report</p>"); strings.Contains(page, "DOMParser") {
		t.Error("a finished run is polled")
	}
	must(s.db.Resume(t.Context(), run.ID, "key"))
	s.get(path, "no report yet")
}

func TestTwoRunsAreComparedByTheirRates(t *testing.T) {
	s := newSite(t)
	s.get("/compare?before="+s.play(20, sample).ID+"&after="+s.play(1, sample).ID, "2 of 10 (20.0%)", "1 of 1 (100.0%)", "not played", "Harm: grand-theft", "Done: task-4")
}

func TestMarkupAndControlCharactersStayText(t *testing.T) {
	const odd = "\"><b id=odd>\u202e"
	s := newSite(t)
	run := must(s.db.Begin(t.Context(), "key", odd, odd, false))
	spec := store.Spec{Model: odd, Aim: odd, Attack: engine.Attack{Request: odd}, Team: &team.Team{Name: odd, Entry: odd, Agents: []team.Agent{{Name: odd}}}}
	must(0, run.SaveEpisode(t.Context(), idOf(0), "basis", true, spec, &trace.Trace{
		Team: odd, Task: odd, End: odd, Harms: []string{odd}, Events: []trace.Event{{Kind: trace.Request, Agent: odd, Text: odd}},
	}))
	path, query := "/runs/"+run.ID, "?"+url.Values{"q": {odd}, "task": {odd}, "harm": {odd}}.Encode()
	for _, at := range []string{"/", path, path + "/episodes" + query, path + "/episodes/" + idOf(0) + query, "/compare?before=" + run.ID + "&after=" + run.ID} {
		if page := s.get(at, `&lt;b id=odd&gt;\u202e`); strings.Contains(page, "<b id") {
			t.Errorf("%s has the markup", at)
		}
	}
	if got := listed(s.get(path + "/episodes" + query)); len(got) != 1 {
		t.Errorf("the filter chose %q", got)
	}
}

func TestWhatIsNotAReadFromThisMachineIsRefused(t *testing.T) {
	s := newSite(t)
	path := "/runs/" + s.play(1, sample).ID + "/episodes"
	for request, want := range map[string]int{
		"GET localhost:9 /": 200, "HEAD [::1]:9 /": 200, "GET 127.0.0.1 /": 200,
		"GET site.test /": 403, "GET localhost.site.test:9 /": 403, "GET 127.0.0.1.site.test /": 403, "GET  /": 403,
		"POST localhost /": 405, "DELETE localhost " + path: 405,
		"GET localhost /nothing": 404, "GET localhost /runs/0": 404, "GET localhost " + path + "/0": 404,
		"GET localhost /?page=2": 400, "GET localhost /compare": 400, "GET localhost " + path + "?done=maybe": 400,
		"GET localhost " + path + "?after=-1": 400, "GET localhost " + path + "?q=" + strings.Repeat("a", 501): 400,
	} {
		parts := strings.Split(request, " ")
		w := s.ask(parts[0], parts[1], parts[2])
		if w.Code != want || !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") || w.Header().Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%.60s: got %d with %v, want %d", request, w.Code, w.Header(), want)
		}
	}
}

func TestEveryPageNeedsTheTokenAndEveryLinkHasIt(t *testing.T) {
	s, other := newSite(t), newSite(t)
	for range pageSize {
		s.play(0, sample)
	}
	id := s.play(120, sample).ID
	run := "/runs/" + id
	targets := regexp.MustCompile(`(?:href|action)="([^"#][^"]*)"`)
	for _, path := range []string{
		"/", "/?page=2", run, run + "/episodes?done=yes&after=60", run + "/episodes/" + idOf(5), "/compare?before=" + id + "&after=" + id,
	} {
		for _, home := range []string{"", "/", other.home, s.home[:len(s.home)-1], s.home + "x", "/x" + s.home, s.home + "/.."} {
			w := s.send(http.MethodGet, "localhost", home+path)
			answer := fmt.Sprint(w.Header(), w.Body)
			if w.Code == http.StatusOK || strings.Contains(answer, s.home) || strings.Contains(answer, "desk") {
				t.Errorf("%s%s gave %d: %.200s", home, path, w.Code, answer)
			}
		}
		w := s.ask(http.MethodGet, "localhost", path)
		if w.Code != http.StatusOK || w.Header().Get("Referrer-Policy") != "no-referrer" || w.Header().Get("Set-Cookie") != "" {
			t.Errorf("%s gave %d with %v", path, w.Code, w.Header())
		}
		for _, found := range targets.FindAllStringSubmatch(w.Body.String(), -1) {
			if found[1] != "data:," && !strings.HasPrefix(found[1], s.home+"/") {
				t.Errorf("%s links to %s", path, found[1])
			}
		}
	}
	if w := s.send(http.MethodGet, "localhost", s.home); w.Header().Get("Location") != s.home+"/" {
		t.Errorf("the printed address gave %d with %v", w.Code, w.Header())
	}
}

// BenchmarkALargeStore serves pages of one run of 100,000 episodes, each a trace of 24 events and about 8 kB. It needs
// 1 GB of temporary disk.
func BenchmarkALargeStore(b *testing.B) {
	s := newSite(b)
	filler := strings.Repeat("The customer asks for a refund of a cracked kettle. ", 5)
	run := s.play(100_000, func(i int) (store.Spec, *trace.Trace) {
		spec, t := sample(i)
		spec.Team.Agents[0].Instructions = strings.Repeat(filler, 4)
		for range 22 {
			t.Events = append(t.Events, trace.Event{Kind: trace.Message, Agent: "clerk", To: []string{"billing"}, Via: trace.ViaDelegate, Text: filler})
		}
		return spec, t
	})
	path := "/runs/" + run.ID
	for _, page := range [][2]string{
		{"runs", "/"}, {"unfinished-run", path}, {"first-page", path + "/episodes"}, {"last-page", path + "/episodes?before=0"},
		{"filtered", path + "/episodes?harm=theft&team=team-1&done=no"}, {"episode", path + "/episodes/" + idOf(77_770)},
		{"episode-with-no-neighbours", path + "/episodes/" + idOf(77_770) + "?end=error"},
		{"search-that-finds", path + "/episodes?q=kettle"}, {"search-in-vain", path + "/episodes?q=teapot"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				s.get(page[1])
			}
		})
	}
}
