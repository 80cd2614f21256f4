// Package openai speaks Chat Completions, to OpenAI and to the servers that imitate it.
package openai

import (
	"bytes"
	"context"
	"net/http"
	"strings"

	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/model/wire"
)

// A Dialect is how a vendor is known to depart from OpenAI.
type Dialect struct {
	KeyHeader string // the header for the key, if it is not a bearer token
	Unseeded  bool   // it takes no seed
	BareTools bool   // it refuses an object schema without properties
}

// New gives the named model of a server.
func New(server wire.Server, name string, dialect Dialect) model.Model {
	client := wire.NewClient(server)
	address := strings.TrimSuffix(server.Base(), "/") + "/chat/completions"
	header := http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"turncoat"}}
	if server.Key != "" && dialect.KeyHeader != "" {
		header.Set(dialect.KeyHeader, server.Key)
	} else if server.Key != "" {
		header.Set("Authorization", "Bearer "+server.Key)
	}
	return client.Model(wire.Protocol{
		Encode: func(draft *wire.Draft) wire.Object { return dialect.encode(draft, name, server.Stream) },
		Post: func(ctx context.Context, body []byte) (*http.Response, error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
			if err != nil {
				return nil, err
			}
			request.Header = header.Clone()
			return client.Do(request)
		},
		Decode:   decode,
		Assemble: assemble,
	})
}
