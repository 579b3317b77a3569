package pawltest

import "fmt"

// Ask returns a query's one value as text.
func (p *Pawl) Ask(query string, args ...any) (value string) {
	p.t.Helper()
	p.check(p.Pool.QueryRow(p.t.Context(), "SELECT coalesce(("+query+")::text, 'null')", args...).Scan(&value))
	return value
}

// Exec changes the database behind Pawl's back.
func (p *Pawl) Exec(statements string) {
	p.t.Helper()
	_, err := p.Pool.Exec(p.t.Context(), statements)
	p.check(err)
}

// Event returns a test-mode Stripe event about an object, which is given as JSON.
func Event(id, eventType string, created int64, object string) []byte {
	return fmt.Appendf(nil, `{"id":%q,"object":"event","livemode":false,"type":%q,"created":%d,"data":{"object":%s}}`, id, eventType, created, object)
}
