// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"
	"net/http"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/model/wire"
)

// New gives the named model of a server, whose URL stops short of /v1.
func New(server wire.Server, name string) model.Model {
	client := wire.NewClient(server)
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(),
		option.WithBaseURL(server.Base()), option.WithHTTPClient(client), option.WithMaxRetries(0),
	}
	if server.Key != "" {
		options = append(options, option.WithAPIKey(server.Key))
	}
	api := sdk.NewClient(options...)
	return client.Model(wire.Protocol{
		Encode: func(draft *wire.Draft) wire.Object { return encode(draft, name, server.Stream) },
		Post: func(ctx context.Context, body []byte) (response *http.Response, err error) {
			err = api.Post(ctx, "v1/messages", body, &response)
			return response, err
		},
		Decode:   decode,
		Assemble: assemble,
		// The version of the API that the SDK speaks refuses both, whatever their values.
		Known: []string{wire.NoTemperature, wire.NoTopP},
	})
}
