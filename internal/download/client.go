// Package download fetches over HTTP: through the environment's proxy, with retries, and to
// files that resume where they stopped.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// longestWait is the longest Retry-After worth sitting through.
	longestWait = 2 * time.Minute
	// stallTime is how long a server may send nothing.
	stallTime = time.Minute
)

// Options configures a Client. The zero value suits a large download.
type Options struct {
	// Retries is how often a failed request is repeated. It defaults to 4.
	Retries int
	// Wait is the pause before the first retry; later ones double. It defaults to a second.
	Wait time.Duration
	// RetryForbidden retries a 403, with which NVD and GitHub throttle.
	RetryForbidden bool
}

// A Client is safe for concurrent use.
type Client struct {
	opts Options
	http *retryablehttp.Client
}

// A StatusError is an answer that is neither a success nor 304.
type StatusError struct {
	URL  string
	Code int
	// RetryAfter is the pause that the server asked for, if any.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	msg := fmt.Sprintf("%s: %d %s", e.URL, e.Code, http.StatusText(e.Code))
	if e.RetryAfter > 0 {
		msg += fmt.Sprintf("; try again in %s", e.RetryAfter.Round(time.Second))
	}
	return msg
}

// Status returns the code of the StatusError in err, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Code
	}
	return 0
}

// New returns a Client. It makes no connection.
func New(opts Options) *Client {
	opts.Retries, opts.Wait = cmp.Or(opts.Retries, 4), cmp.Or(opts.Wait, time.Second)
	c := &Client{opts: opts, http: retryablehttp.NewClient()}
	c.http.Logger = nil
	c.http.RetryMax = opts.Retries
	c.http.CheckRetry = c.shouldRetry
	c.http.ErrorHandler = retryablehttp.PassthroughErrorHandler
	c.http.Backoff = func(_, _ time.Duration, attempt int, resp *http.Response) time.Duration {
		return max(opts.Wait<<attempt, retryAfter(resp))
	}
	c.http.HTTPClient.Transport.(*http.Transport).ResponseHeaderTimeout = stallTime
	c.http.HTTPClient.CheckRedirect = checkRedirect
	return c
}

// checkRedirect keeps a token with its host. Go's own rule lets it follow to subdomains, other ports and plain HTTP.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if first := via[0].URL; req.URL.Host != first.Host || req.URL.Scheme != first.Scheme && req.URL.Scheme != "https" {
		req.Header.Del("Authorization")
	}
	if len(via) >= 10 {
		return errors.New("stopped after 10 redirects") // Go's words, on which no retry follows
	}
	return nil
}

func (c *Client) shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound || retryAfter(resp) > longestWait {
		return false, nil
	}
	if err == nil && resp.StatusCode == http.StatusForbidden {
		return c.opts.RetryForbidden, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

func retryAfter(resp *http.Response) time.Duration {
	if resp == nil {
		return 0
	}
	value := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// Do sends a request without a body. The answer is a success or 304, and the caller closes its Body.
func (c *Client) Do(ctx context.Context, method, address string, header http.Header) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	req, err := retryablehttp.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	req.Header.Set("User-Agent", "threatlinker")
	maps.Copy(req.Header, header)
	resp, err := c.http.Do(req)
	if err == nil && resp.StatusCode >= 300 && resp.StatusCode != http.StatusNotModified {
		err = &StatusError{URL: redact(address), Code: resp.StatusCode, RetryAfter: retryAfter(resp)}
	}
	if err != nil {
		if resp != nil {
			_ = resp.Body.Close()
		}
		cancel(nil)
		return nil, err
	}
	stalled := time.AfterFunc(stallTime, func() { cancel(errors.New("the server stopped sending")) })
	resp.Body = &watchedBody{resp.Body, stalled, cancel}
	return resp, nil
}

// Bytes returns a small document, and refuses one of more than limit bytes.
func (c *Client) Bytes(ctx context.Context, address string, header http.Header, limit int64) ([]byte, error) {
	for attempt := 0; ; attempt++ {
		resp, err := c.Do(ctx, http.MethodGet, address, header)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
		_ = resp.Body.Close()
		switch {
		case int64(len(data)) > limit:
			return nil, fmt.Errorf("%s: the answer is longer than %d bytes", redact(address), limit)
		case err == nil:
			return data, nil
		case !c.pause(ctx, attempt):
			return nil, fmt.Errorf("%s: %w", redact(address), err)
		}
	}
}

// pause waits before a retry, and reports whether to make it.
func (c *Client) pause(ctx context.Context, attempt int) bool {
	if attempt >= c.opts.Retries {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(c.opts.Wait << attempt):
		return true
	}
}

// redact keeps a mirror's password out of messages.
func redact(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Redacted()
	}
	return address
}

// A watchedBody ends its request when the server stalls.
type watchedBody struct {
	io.ReadCloser
	stalled *time.Timer
	cancel  context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.stalled.Reset(stallTime)
	defer b.stalled.Stop()
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	b.stalled.Stop()
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
