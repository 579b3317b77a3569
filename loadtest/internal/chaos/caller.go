package chaos

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// A caller sends to one Pawl until a request fails, and then to the next, as a load balancer would.
type caller struct {
	traffic *traffic
	current int
}

func (t *traffic) newCaller(n int) *caller { return &caller{t, n % len(t.instances)} }

func (c *caller) deliverWebhook(ctx context.Context, payload []byte) error {
	return c.deliver(ctx, func(d instance) (string, drive.Request) { return d.public, workload.Signed(payload) })
}

// deliver repeats a request until it is acknowledged. No fault excuses an answer that blames a good request.
func (c *caller) deliver(ctx context.Context, build func(instance) (address string, _ drive.Request)) error {
	var blame error
	err := await(ctx, "an acknowledgement", func(ctx context.Context) error {
		address, request := build(c.traffic.instances[c.current])
		status, code, err := c.post(ctx, address, request, bytes.NewReader(request.Body))
		switch {
		case err == nil && status/100 == 2:
			c.traffic.countAcknowledgement(request.Path)
			return nil
		case err == nil && status != http.StatusServiceUnavailable:
			blame = fmt.Errorf("a good event sent to %s was answered %d %s", request.Path, status, code)
			return nil
		case err == nil:
			err = fmt.Errorf("%s was answered %d %s", request.Path, status, code)
		}
		c.traffic.countRefusal(code)
		c.current = (c.current + 1) % len(c.traffic.instances)
		return err
	})
	return cmp.Or(err, blame)
}

// post returns the answer's status, and its error code if it has one.
func (c *caller) post(ctx context.Context, address string, r drive.Request, body io.Reader) (status int, code string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+r.Path, body)
	if err != nil {
		return 0, "", err
	}
	name, value, _ := strings.Cut(r.Header, ": ")
	request.Header.Set(name, value)
	response, err := c.traffic.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, gjson.GetBytes(answer, "code").Str, err
}
