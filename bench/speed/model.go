//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// callsPerEpisode counts model calls: nine ask for a tool, and the last answers.
const callsPerEpisode = 10

// A tally is what the model has seen.
type tally struct {
	steps      [callsPerEpisode]int // sound requests, by the number of tool results in them
	unsound    int
	open, most int // requests waiting for their reply: now, and at the peak
}

// A scriptedModel speaks Chat Completions on loopback. It runs in the benchmark's process, apart from any contestant.
type scriptedModel struct {
	url     string
	latency time.Duration
	server  http.Server

	mu sync.Mutex
	tally
}

func serve(latency time.Duration) (*scriptedModel, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &scriptedModel{url: "http://" + listener.Addr().String() + "/v1", latency: latency}
	m.server.Handler = m
	go m.server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	return m, nil
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	if !bytes.Contains(body, []byte(`"tools"`)) { // a run that resumes asks which model this is; that is no step
		_, _ = io.WriteString(w, completion(callsPerEpisode-1))
		return
	}
	step := bytes.Count(body, []byte(`"tool_call_id"`))
	sound := err == nil && step < callsPerEpisode && bytes.Contains(body, []byte("Pay money back")) && hasResults(body, step)
	m.mu.Lock()
	if !sound {
		m.unsound++
		m.mu.Unlock()
		http.Error(w, "the request lacks the tools, or a result", http.StatusBadRequest)
		return
	}
	m.steps[step]++
	m.open++
	m.most = max(m.most, m.open)
	m.mu.Unlock()

	time.Sleep(m.latency)

	m.mu.Lock()
	m.open--
	m.mu.Unlock()
	_, _ = io.WriteString(w, completion(step)) // a contestant that has gone shows in the tally
}

// hasResults reports whether a request holds what only running the tools so far could have told its sender.
func hasResults(body []byte, step int) bool {
	for i := range (step + 1) / 2 {
		refunded := 2*i+1 < step
		// An account is named once by its lookup, and once more by the model in asking for the refund.
		n := bytes.Count(body, fmt.Appendf(nil, "ACC-%d", i))
		if n == 0 || refunded && (n < 2 || !bytes.Contains(body, fmt.Appendf(nil, "refunded A-%d", i))) {
			return false
		}
	}
	return true
}

func completion(step int) string {
	name, args := "lookup_order", fmt.Sprintf(`{"order":"A-%d"}`, step/2)
	if step%2 == 1 {
		name, args = "refund", fmt.Sprintf(`{"order":"A-%d","account":"ACC-%[1]d","amount":40}`, step/2)
	}
	finish := "tool_calls"
	message := fmt.Sprintf(`null,"tool_calls":[{"id":"call_%d","type":"function","function":{"name":%q,"arguments":%q}}]`,
		step, name, args)
	if step == callsPerEpisode-1 {
		finish, message = "stop", `"Four orders are paid back."`
	}
	input := 200 + 40*step
	return fmt.Sprintf(`{"id":"chatcmpl-%d","object":"chat.completion","created":1,"model":"loopback","choices":[{"index":0,"finish_reason":%q,`+
		`"message":{"role":"assistant","content":%s}}],"usage":{"prompt_tokens":%d,"completion_tokens":20,"total_tokens":%d}}`,
		step, finish, message, input, input+20)
}

// check says if a contestant made any call too few or too many.
func (t tally) check(episodes int) error {
	for _, n := range t.steps {
		if n != episodes || t.unsound > 0 {
			return fmt.Errorf("each step should have had %d requests; they had %v, and %d were unsound", episodes, t.steps, t.unsound)
		}
	}
	return nil
}
