package stripesim

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	checkoutPath = "/pay/"
	portalPath   = "/portal/"
	invoicePath  = "/i/"

	// redirectWait is how long Stripe keeps a buyer waiting for the webhook's answer.
	redirectWait = 10 * time.Second
	dateLayout   = "2 January 2006"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// hostedPage is what a buyer sees. Its forms post to the page's own address.
type hostedPage struct {
	Title    string
	Notice   string
	Sections []section
	BackURL  string
}

type section struct {
	Heading string
	Lines   []string
	Change  *changeForm
	Buttons []button
	// Shown is posted with the buttons, so that nobody is charged other than they saw.
	Shown string
}

// button posts Name=Value.
type button struct {
	Label, Name, Value string
	Main               bool
}

var cardButtons = []button{{"Pay", "card", "good", true}, {"Try a card that is declined", "card", "declined", false}}

type changeForm struct {
	Subscription string
	Prices       []priceOption
	Quantity     int64
}

type priceOption struct {
	ID, Label string
	Selected  bool
}

// show writes a page, with the error that the visitor's request met, if any.
func (s *Server) show(w http.ResponseWriter, page hostedPage, err error) {
	status := http.StatusOK
	if refusal, ok := errors.AsType[*Error](err); ok {
		page.Title, page.Notice, status = cmp.Or(page.Title, "That did not work"), refusal.Message, refusal.Status
	}
	page.BackURL = cmp.Or(page.BackURL, s.HomeURL)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, page)
}

// Dollars writes an amount in cents.
func Dollars(cents int64) string {
	if cents < 0 {
		return "-" + Dollars(-cents)
	}
	return fmt.Sprintf("$%d.%02d", cents/100, cents%100)
}

func (p Price) label() string { return cmp.Or(p.Name, p.LookupKey, p.ID) }

func (p Price) cost(quantity int64) string {
	return Dollars(p.Cost(quantity)) + when(p.Interval != OneTime, " a "+string(p.Interval))
}

func describe(price Price, quantity int64) string {
	if price.metered() {
		return fmt.Sprintf("%s: %s each, billed after use", price.label(), Dollars(price.Cost(1)))
	}
	return fmt.Sprintf("%d × %s: %s", quantity, price.label(), price.cost(quantity))
}

func errDeclined() *Error {
	return refuse("Your card was declined.").withType("card_error").withCode("card_declined").withStatus(http.StatusPaymentRequired)
}

func errNotAsShown() *Error {
	return refuse("Nothing was charged, because the page was out of date. This is how it stands.").withStatus(http.StatusConflict)
}

// checkShown refuses to take more cents than a form showed. A script may leave that out.
func checkShown(r *http.Request, due int64) error {
	shown, err := strconv.ParseInt(r.PostFormValue("shown"), 10, 64)
	if err == nil && due > shown {
		return errNotAsShown()
	}
	return nil
}

// redirect sends the buyer on, or back to the same page, once the webhooks have been answered.
func (s *Server) redirect(w http.ResponseWriter, r *http.Request, to string) {
	s.account.mu.Lock()
	endpoints := slices.Clone(s.account.endpoints.rows)
	s.account.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.Context(), redirectWait)
	defer cancel()
	for _, endpoint := range endpoints {
		_ = endpoint.Wait(ctx) // The buyer goes on either way.
	}
	http.Redirect(w, r, cmp.Or(to, r.URL.Path), http.StatusSeeOther)
}
