package stripesim

import (
	"cmp"
	"strconv"
	"time"
)

const maxUsage = 1 << 50

func (a *Account) createMeter(c *call) (any, error) {
	c.required("display_name")
	c.required("default_aggregation[formula]")
	c.oneOf("customer_mapping[event_payload_key]", "stripe_customer_id")
	c.oneOf("value_settings[event_payload_key]", "value")
	meter := Meter{EventName: c.required("event_name"), Formula: c.oneOf("default_aggregation[formula]", "sum", "count", "last")}
	if a.activeMeter(meter.EventName) != nil {
		c.reject(refuse("An active meter already has the event name %s.", meter.EventName).about("event_name"))
	}
	if c.err != nil {
		return nil, c.err
	}
	return a.addMeter(meter).wire(c.view), nil
}

func deactivateMeter(_ *call, meter *Meter) error {
	meter.Inactive = true
	return nil
}

func (a *Account) listMeters(c *call) (any, error) {
	return page(c, &a.meters, func(m *Meter) bool { return c.allows("status", m.status()) }, (*Meter).wire)
}

func (a *Account) createMeterEvent(c *call) (any, error) {
	c.required("payload[value]")
	e := MeterEvent{
		EventName: c.required("event_name"), Identifier: c.optional("identifier", 100), At: c.time("timestamp"),
		Customer: c.required("payload[stripe_customer_id]"), Value: c.number("payload[value]", -maxUsage, maxUsage),
	}
	if c.err != nil {
		return nil, c.err
	}
	e, err := a.reportUsage(e)
	if err != nil {
		return nil, err
	}
	return wireMeterEvent{
		Object: "billing.meter_event", Created: stampOf(e.Received), EventName: e.EventName, Identifier: e.Identifier, Livemode: c.view.live,
		Payload: map[string]string{"stripe_customer_id": e.Customer, "value": strconv.FormatInt(e.Value, 10)}, Timestamp: stampOf(e.At),
	}, nil
}

// listMeterSummaries gives one summary, for the whole of the time that is asked for.
func (a *Account) listMeterSummaries(c *call) (any, error) {
	meter := a.meters.get(c.id)
	if meter == nil {
		return nil, noSuch("meter", c.id)
	}
	customer := c.required("customer")
	start := c.minute("start_time")
	end := c.minute("end_time")
	if !start.Before(end) {
		c.reject(refuse("start_time must be before end_time.").about("start_time"))
	}
	_, err := a.existingCustomer(customer)
	if err := cmp.Or(c.err, err); err != nil {
		return nil, err
	}
	summary := wireMeterSummary{
		ID: a.newID("mtrusg"), Object: "billing.meter_event_summary", End: stampOf(end), Livemode: c.view.live, Meter: meter.ID, Start: stampOf(start),
		Value: meter.addUp(a.usage.receivedBy(customer, a.now().Add(-a.summaryLag)), start, end),
	}
	return wireList{Object: "list", Data: []any{summary}, URL: c.path}, nil
}

func (c *call) minute(name string) time.Time {
	c.required(name)
	t := c.time(name)
	if t.Second() != 0 {
		c.reject(refuse("%s must be aligned with minute boundaries.", name).about(name))
	}
	return t
}
