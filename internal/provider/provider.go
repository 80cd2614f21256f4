// Package provider turns PROVIDER/NAME into a model, by the user's environment.
package provider

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/model/openai"
)

// An Endpoint is a model and where it is served.
type Endpoint struct {
	Model model.Model
	URL   string // with no key or password in it
	// Local is set if the provider runs models on the user's own machines, and so charges nothing.
	Local bool
}

// Options say how to speak to a server.
type Options struct {
	Stream bool
}

// Open prepares the named model. It sends nothing.
func Open(name string, getenv func(string) string, _ Options) (*Endpoint, error) {
	provider, rest, _ := strings.Cut(name, "/")
	if provider != "openai" || rest == "" {
		return nil, &document.Error{Cause: fmt.Sprintf("unknown model %q", name), Fix: "write it as openai/NAME"}
	}
	url := cmp.Or(getenv("OPENAI_BASE_URL"), "https://api.openai.com/v1")
	return &Endpoint{Model: openai.New(url, getenv("OPENAI_API_KEY"), rest), URL: url}, nil
}
