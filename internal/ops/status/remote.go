package status

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/platform/httpjson"
)

const (
	fetchTimeout   = 15 * time.Second
	maxAnswerBytes = 1 << 20
)

// Fetch asks a running Pawl for its Status. A refusal is a *httpjson.Problem.
func Fetch(ctx context.Context, baseURL, token string) (s Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, baseURL+"/v1/status", nil)
	if err != nil {
		return s, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return s, err
	}
	defer response.Body.Close()

	body, problem := io.LimitReader(response.Body, maxAnswerBytes), &httpjson.Problem{}
	switch {
	case response.StatusCode == http.StatusOK && json.UnmarshalRead(body, &s) == nil && len(s.Streams) > 0:
		return s, nil
	case response.StatusCode != http.StatusOK && json.UnmarshalRead(body, problem) == nil && problem.Code != "":
		return s, problem
	}
	return s, fmt.Errorf("it answered %q, and not as Pawl does", response.Status)
}
