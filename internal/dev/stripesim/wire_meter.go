package stripesim

import "cmp"

type wirePayloadKey struct {
	Key  string `json:"event_payload_key"`
	Type string `json:"type,omitzero"`
}

type wireMeter struct {
	ID          string         `json:"id"`
	Object      string         `json:"object"`
	Customer    wirePayloadKey `json:"customer_mapping"`
	Aggregation struct {
		Formula string `json:"formula"`
	} `json:"default_aggregation"`
	EventName string         `json:"event_name"`
	Livemode  bool           `json:"livemode"`
	Status    string         `json:"status"`
	Value     wirePayloadKey `json:"value_settings"`
}

func (m Meter) status() string { return cmp.Or(when(m.Inactive, "inactive"), "active") }

func (m Meter) wire(v view) any {
	w := wireMeter{
		ID: m.ID, Object: "billing.meter", Customer: wirePayloadKey{"stripe_customer_id", "by_id"}, EventName: m.EventName,
		Livemode: v.live, Status: m.status(), Value: wirePayloadKey{Key: "value"},
	}
	w.Aggregation.Formula = m.Formula
	return w
}

type wireMeterEvent struct {
	Object     string            `json:"object"`
	Created    stamp             `json:"created"`
	EventName  string            `json:"event_name"`
	Identifier string            `json:"identifier"`
	Livemode   bool              `json:"livemode"`
	Payload    map[string]string `json:"payload"`
	Timestamp  stamp             `json:"timestamp"`
}

type wireMeterSummary struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Value    int64  `json:"aggregated_value"`
	End      stamp  `json:"end_time"`
	Livemode bool   `json:"livemode"`
	Meter    string `json:"meter"`
	Start    stamp  `json:"start_time"`
}
