package demo

import (
	"context"
	_ "embed"
	"html/template"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	shopPath = "/shop"
	// visitor is the user who sits at the browser.
	visitor = userPrefix + "you"
)

//go:embed shop.html
var shopSource string

var shopPage = template.Must(template.New("shop").Parse(shopSource))

func (d *demo) shopURL() string { return d.URL + shopPath }

// openShop serves a pricing page that is also the success page, and returns a Checkout that leads to it.
func (d *demo) openShop(ctx context.Context) (checkoutURL string, err error) {
	d.Site.HandleFunc("GET "+shopPath, d.visitShop)
	d.Site.HandleFunc("POST "+shopPath, d.pressInShop)
	checkout, err := d.buy(ctx, visitor, d.offers[len(d.offers)-1].plan)
	return checkout.URL, err
}

func (d *demo) visitShop(w http.ResponseWriter, r *http.Request) {
	var err error
	if session := r.FormValue("session"); session != "" {
		// The id comes from the browser and may be anyone's, so the answer is not shown.
		err = d.Pawl.SyncCheckout(r.Context(), session)
	}
	d.showShop(w, r, err)
}

func (d *demo) pressInShop(w http.ResponseWriter, r *http.Request) {
	var next string
	var err error
	if plan := r.PostFormValue("plan"); plan == "" {
		next, err = d.Pawl.Portal(r.Context(), visitor, d.shopURL())
	} else {
		checkout, checkoutErr := d.buy(r.Context(), visitor, plan)
		next, err = checkout.URL, checkoutErr
	}
	if err != nil {
		d.showShop(w, r, err)
		return
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}

// showShop writes the page, with the error that the visitor's request met, if any.
func (d *demo) showShop(w http.ResponseWriter, r *http.Request, trouble error) {
	entitlement, err := d.Pawl.Entitlement(r.Context(), visitor)
	if trouble == nil {
		trouble = err
	}
	text, _ := json.Marshal(entitlement, jsontext.WithIndent("  "), json.Deterministic(true)) // It was just read from JSON.
	page := struct {
		Plans                   []string
		Entitlement, SandboxURL string
		HasCustomer             bool
		Trouble                 error
	}{Entitlement: string(text), SandboxURL: d.PageURL(), HasCustomer: entitlement.CustomerID != nil, Trouble: trouble}
	for _, offer := range d.offers {
		page.Plans = append(page.Plans, offer.plan)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	if trouble != nil {
		w.WriteHeader(http.StatusBadGateway)
	}
	_ = shopPage.Execute(w, page) // A visitor who has gone cannot be told.
}
