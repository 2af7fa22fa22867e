package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"threatlinker/internal/plain"
)

const maxReply = 1 << 20

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A replyText is a string or, from Mistral's reasoning models, a list of parts in which thoughts have no text.
type replyText string

func (t *replyText) UnmarshalJSON(raw []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(raw, &parts) != nil {
		return json.Unmarshal(raw, (*string)(t))
	}
	for _, part := range parts {
		*t += replyText(part.Text)
	}
	return nil
}

// An endpoint is a server's chat completions API.
type endpoint struct {
	// name is the address without any secret in it.
	address, name string
	model, key    string
	maxTokens     int
	client        *retryablehttp.Client
	// dialect is the index of the settings that the server last accepted.
	dialect atomic.Int32
}

func newEndpoint(opts Options) (*endpoint, error) {
	u, err := url.Parse(opts.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the llm method needs an endpoint's URL, such as http://localhost:8080/v1")
	}
	if opts.Model == "" {
		return nil, errors.New("the llm method needs the name of one of the endpoint's models")
	}
	if u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"); u.Path == "" {
		u.Path = "/v1"
	}
	u = u.JoinPath("chat/completions")

	client := retryablehttp.NewClient()
	client.Logger, client.ErrorHandler = nil, retryablehttp.PassthroughErrorHandler
	client.HTTPClient.Timeout = 10 * time.Minute
	// Descriptions go to the named endpoint alone: not where it redirects, nor to a proxy that could read them.
	client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if u.Scheme == "http" {
		client.HTTPClient.Transport.(*http.Transport).Proxy = nil
	}
	return &endpoint{
		address: u.String(), name: u.Scheme + "://" + u.Host + u.Path,
		model: opts.Model, key: strings.TrimSpace(opts.Key), maxTokens: cmp.Or(opts.MaxTokens, DefaultMaxTokens), client: client,
	}, nil
}

// complete returns the model's reply.
func (e *endpoint) complete(ctx context.Context, messages []message) (string, error) {
	// OpenAI's reasoning models refuse both a temperature and max_tokens. The newer name
	// comes last, since a server that does not know it may ignore it and set no limit.
	dialects := []map[string]any{
		{"max_tokens": e.maxTokens, "temperature": 0},
		{"max_tokens": e.maxTokens},
		{"max_completion_tokens": e.maxTokens},
	}
	i := e.dialect.Load()
	status, body, err := e.post(ctx, messages, dialects[i])
	for status == http.StatusBadRequest && int(i)+1 < len(dialects) {
		i++
		if status, body, err = e.post(ctx, messages, dialects[i]); status == http.StatusOK {
			e.dialect.Store(i)
		}
	}
	var answer struct {
		Choices []struct{ Message struct{ Content replyText } }
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", e.name, err)
	case status != http.StatusOK:
		return "", fmt.Errorf("%s: %d %s%s", e.name, status, http.StatusText(status), e.explain(status, body))
	case json.Unmarshal(body, &answer) != nil || len(answer.Choices) == 0:
		return "", fmt.Errorf("%s: the answer is not a chat completion; check the URL", e.name)
	}
	return string(answer.Choices[0].Message.Content), nil
}

func (e *endpoint) post(ctx context.Context, messages []message, request map[string]any) (status int, body []byte, err error) {
	request["model"], request["messages"] = e.model, messages
	if body, err = json.Marshal(request); err != nil {
		return 0, nil, err
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, e.address, body)
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "threatlinker")
	if e.key != "" {
		req.Header.Set("Authorization", "Bearer "+e.key)
	}
	resp, err := e.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // the rest repeats the address, secrets and all
	}
	if resp != nil {
		defer resp.Body.Close()
	}
	if err != nil {
		return 0, nil, err
	}
	body, err = io.ReadAll(io.LimitReader(resp.Body, maxReply))
	return resp.StatusCode, body, err
}

// explain returns a hint on a failure, or the server's own words.
func (e *endpoint) explain(status int, body []byte) string {
	var answer struct{ Error struct{ Message string } }
	switch {
	case status == http.StatusUnauthorized: // servers quote parts of the key here
		return "; check THREATLINKER_LLM_KEY"
	case status < http.StatusBadRequest:
		return "; redirects are not followed, so give the final URL"
	case json.Unmarshal(body, &answer) != nil || answer.Error.Message == "":
		return ""
	}
	words := answer.Error.Message
	if e.key != "" {
		words = strings.ReplaceAll(words, e.key, "[key]")
	}
	return fmt.Sprintf(": %.300s", plain.Line(words))
}
