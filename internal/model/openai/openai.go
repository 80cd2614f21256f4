// Package openai speaks Chat Completions, to OpenAI and to the servers that imitate it.
package openai

import (
	"context"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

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
	options := []option.RequestOption{option.WithBaseURL(server.Base()), option.WithHTTPClient(client), option.WithMaxRetries(0)}
	if server.Key != "" && dialect.KeyHeader != "" {
		options = append(options, option.WithHeader(dialect.KeyHeader, server.Key))
	} else if server.Key != "" {
		options = append(options, option.WithAPIKey(server.Key))
	}
	// Unlike the SDK's client, a service reads nothing from the environment.
	service := sdk.NewChatCompletionService(options...)
	return client.Model(wire.Protocol{
		Encode: func(draft *wire.Draft) wire.Object { return dialect.encode(draft, name, server.Stream) },
		Post: func(ctx context.Context, body []byte) (response *http.Response, err error) {
			_, err = service.New(ctx, sdk.ChatCompletionNewParams{}, option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&response))
			return response, err
		},
		Decode:   decode,
		Assemble: assemble,
	})
}
