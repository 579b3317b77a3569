package stripeapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/schema"
)

const (
	metersPath      = "/v1/billing/meters/"
	meterEventsPath = "/v1/billing/meter_events"
)

// GetMeter reads a meter's settings.
func (c *Client) GetMeter(ctx context.Context, id string) (schema.Fetched, error) {
	return c.do(ctx, request{operation: "get", method: http.MethodGet, path: metersPath + url.PathEscape(id)})
}

// ReportUsage sends a meter event. It also succeeds if Stripe remembers the event's identifier, which it does for 24 hours.
func (c *Client) ReportUsage(ctx context.Context, params url.Values) error {
	_, err := c.post(ctx, "report_usage", meterEventsPath, "", params)
	if failure, ok := errors.AsType[*Error](err); ok && failure.repeatsIdentifier() {
		return nil
	}
	return err
}

// repeatsIdentifier knows that refusal by its naming neither a code nor a parameter.
// Should another look the same, reconciliation finds that the meter is short.
func (e *Error) repeatsIdentifier() bool {
	bare := e.Code == "" && (e.Param == "" || e.Param == "identifier")
	return e.Status == http.StatusBadRequest && (bare || e.Code == "duplicate_meter_event")
}

// MeterSummary returns what a meter holds for a customer, from one whole minute until just before another. It lags behind the events.
func (c *Client) MeterSummary(ctx context.Context, meter, customer string, since, until time.Time) (sum int64, _ error) {
	summaries, _, err := c.page(ctx, metersPath+url.PathEscape(meter)+"/event_summaries", url.Values{
		"customer":   {customer},
		"start_time": {strconv.FormatInt(since.Unix(), 10)},
		"end_time":   {strconv.FormatInt(until.Unix(), 10)},
	})
	for _, summary := range summaries {
		sum += gjson.GetBytes(summary.JSON, "aggregated_value").Int()
	}
	return sum, err
}
