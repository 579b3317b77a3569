package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/platform/httpjson"
)

// Send runs a control in the sandbox whose Pawl serves /v1 at a URL. A refusal is a *httpjson.Problem.
func Send(ctx context.Context, url, token, control string, arguments Request) (result Result, err error) {
	const maxAnswerBytes = 1 << 20
	ctx, cancel := context.WithTimeout(ctx, controlTimeout+5*time.Second)
	defer cancel()
	body, err := json.Marshal(arguments)
	if err != nil {
		return result, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+controlPath+control, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	answer, problem := io.LimitReader(response.Body, maxAnswerBytes), &httpjson.Problem{}
	switch {
	case response.StatusCode == http.StatusOK:
		return result, json.UnmarshalRead(answer, &result)
	case json.UnmarshalRead(answer, problem) == nil && problem.Code != "":
		return result, problem
	}
	return result, fmt.Errorf("%s answered %q, and not as Pawl does", url, response.Status)
}
