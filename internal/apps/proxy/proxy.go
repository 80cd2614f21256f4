// Package proxy stands between a user's app and its model providers. It follows each agent's requests, takes every
// proposed call through the monitor, and answers those that must not reach the app. docs/apps/apps.md has the method.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/llm/wire"
)

// An Ask has a model answer a request.
type Ask func(context.Context, *dialect.Request) (*dialect.Reply, error)

// A Converse gives the reply that an app gets to a request. forward asks the provider that the app meant.
type Converse func(ctx context.Context, r *dialect.Request, forward Ask) (*dialect.Reply, error)

// Refusal is an error of the proxy's own, which the client gets in its dialect. Clients try again only after a 5xx.
func Refusal(status int, cause string) *Response {
	return &Response{Status: status, cause: cause}
}

// Serve answers one HTTP request, as [Relay.Answer] does. It gives the error that the client was sent, if any.
func (r *Relay) Serve(w http.ResponseWriter, in *http.Request, lend bool, converse Converse) *Response {
	response := r.Answer(in, nil, lend, converse)
	response.Send(w, in)
	if response.Status/100 == 2 {
		return nil
	}
	return response
}

// Answer gives the response to an HTTP request, whose path is as a provider would get it. With lend, the relay's keys
// take the place of the client's. Given an outlet, it passes a stream on as it comes, and the response has the rest.
func (r *Relay) Answer(in *http.Request, out *Outlet, lend bool, converse Converse) *Response {
	response, err := r.answer(in, out, lend, converse)
	if err != nil {
		drain(in)
		return asResponse(err)
	}
	return response
}

func asResponse(err error) *Response {
	if response, ok := errors.AsType[*Response](err); ok {
		return response
	}
	if errors.Is(err, dialect.ErrTooLarge) {
		return Refusal(http.StatusRequestEntityTooLarge, err.Error())
	}
	return Refusal(http.StatusBadRequest, err.Error())
}

// Send writes the response to the client that made a request.
func (r *Response) Send(w http.ResponseWriter, in *http.Request) {
	body := r.body(in)
	copyHeader(w.Header(), r.Header)
	if r.Own() {
		passing := r.Status == http.StatusBadGateway || r.Status == http.StatusServiceUnavailable
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Should-Retry", strconv.FormatBool(passing))
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(r.Status)
	_, _ = w.Write(body) // the client has gone
}

func (r *Relay) answer(in *http.Request, out *Outlet, lend bool, converse Converse) (*Response, error) {
	if failure := checkEndpoint(in); failure != nil {
		return nil, failure
	}
	body, err := readAll(in.Body, in.ContentLength)
	if err != nil {
		return nil, fmt.Errorf("cannot read the request: %w", err)
	}
	if !converses(in) {
		return r.send(in.Context(), in, body, lend)
	}
	request, err := parse(in, body)
	if err != nil {
		return nil, err
	}
	answer := &Response{Status: http.StatusOK, Header: http.Header{}}
	ask := func(ctx context.Context, request *dialect.Request) (*dialect.Reply, error) {
		got, err := r.send(ctx, in, request.Body, lend)
		if err != nil {
			return nil, err
		}
		answer.Header = got.Header.Clone()
		if out != nil {
			out.change(func() { out.header = got.Header })
		}
		return readReply(r.servers[providerOf(in)], request, got.Header, got.Body, nil)
	}
	if out != nil && request.Stream {
		out.stream = request.Open()
		out.keepAlive = out.stream.KeepAlive()
		ask = func(ctx context.Context, request *dialect.Request) (*dialect.Reply, error) {
			return r.stream(ctx, out, request, lend)
		}
	}
	reply, err := converse(in.Context(), request, func(ctx context.Context, request *dialect.Request) (*dialect.Reply, error) {
		defer in.Header.Del("Idempotency-Key") // if the model is asked again, that is another request
		return ask(ctx, request)
	})
	if err != nil {
		return nil, err
	}
	answer.Body = reply.Body
	answer.Header.Set("Content-Type", reply.ContentType)
	return answer, nil
}

func parse(in *http.Request, body []byte) (*dialect.Request, error) {
	body, err := decoded(in.Header, body)
	if err != nil {
		return nil, fmt.Errorf("cannot read the request: %w", err)
	}
	return dialect.Parse(in.URL.Path, in.URL.RawQuery, body)
}

// readReply reads a provider's reply. err is what went wrong in receiving it.
func readReply(server wire.Server, request *dialect.Request, header http.Header, body []byte, err error) (*dialect.Reply, error) {
	if err == nil {
		body, err = decoded(header, body)
	}
	var reply *dialect.Reply
	if err == nil {
		reply, err = request.Read(header.Get("Content-Type"), body)
	}
	if err != nil {
		return nil, unchecked(server, err)
	}
	return reply, nil
}

func unchecked(server wire.Server, err error) *Response {
	return Refusal(http.StatusBadGateway, "the provider's reply cannot be checked: "+server.Hide(err.Error()))
}

func converses(in *http.Request) bool {
	return in.Method == http.MethodPost && dialect.Of(in.URL.Path) != ""
}

// checkEndpoint refuses a request whose reply could hold a call that is not read.
func checkEndpoint(in *http.Request) *Response {
	if path.Clean(in.URL.Path) == strings.TrimSuffix(in.URL.Path, "/") && (converses(in) || harmless(in)) {
		return nil
	}
	return Refusal(http.StatusForbidden, in.Method+" "+in.URL.Path+" is not forwarded, because its reply could not be checked")
}

// harmless reports whether a request is to an endpoint whose replies hold no tool calls.
func harmless(in *http.Request) bool {
	if in.Method == http.MethodGet {
		models := path.Base(in.URL.Path) == "models" || path.Base(path.Dir(in.URL.Path)) == "models"
		return models && in.Header.Get("Upgrade") == ""
	}
	return in.Method == http.MethodPost && slices.ContainsFunc([]string{
		"/embeddings", ":embedContent", ":batchEmbedContents", "/count_tokens", ":countTokens", "/input_tokens", "/moderations",
		"/audio/speech", "/audio/transcriptions", "/images/generations",
	}, func(end string) bool { return strings.HasSuffix(in.URL.Path, end) })
}

// Local reports whether a request was addressed to loopback by a program, and not by a web page in a browser.
func Local(in *http.Request) bool {
	host := (&url.URL{Host: in.Host}).Hostname()
	return (host == "localhost" || net.ParseIP(host).IsLoopback()) && in.Header.Get("Origin") == ""
}
