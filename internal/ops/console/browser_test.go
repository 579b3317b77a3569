//go:build browser

package console_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save a picture of each page; user.png is the one in the docs")

func TestInChromium(t *testing.T) {
	p := troubled(t)
	p.Play(protectedThenRefunded(time.Now().Truncate(24 * time.Hour))...)
	ctx, cancel := context.WithTimeout(t.Context(), 2*pawltest.Patience)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, chromedp.Headless, chromedp.NoFirstRun, chromedp.WindowSize(1220, 1268), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true))
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()

	// visit takes steps that load a page, and checks what a reader sees there.
	visit := func(name, want string, steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if _, err := chromedp.RunResponse(ctx, steps...); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		text, err := chromedp.Run(ctx, chromedp.Evaluate[string](`document.body.innerText + (document.querySelector("main img") ? " INJECTED" : "")
			+ " radius " + getComputedStyle(document.querySelector("button") ?? document.body).borderRadius`))
		if err != nil || !strings.Contains(text, want) || strings.Contains(text, "INJECTED") {
			t.Fatalf("%s: want %q, got %v and:\n%s", name, want, err, text)
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
			if err == nil {
				err = os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	// The radius shows that the content policy lets the style sheet through.
	visit("signed-in", "radius 6px", chromedp.Navigate(strings.Replace(p.Private, "//", "//operator:"+pawltest.AdminToken+"@", 1)+"/console"))
	visit("overview", "Webhooks refused", chromedp.Navigate(p.Private))
	visit("user", "overrides a protection", chromedp.SendKeys(chromedp.CSS("[name=q]"), "user_42\r"))
	visit("findings", "No event names the user", chromedp.Click(chromedp.CSS(`nav [href$="findings"]`)))

	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post action="%s/console/dead-letters"><button name=id value=1>Go</button></form>`, p.Private)
	}))
	defer elsewhere.Close()
	visit("elsewhere", "Go", chromedp.Navigate(elsewhere.URL))
	visit("refused", "cross-origin", chromedp.Click(chromedp.CSS("button")))

	visit("dead-letter", markup, chromedp.Navigate(p.Private+"/console/dead-letters/2"))
	visit("dead-letters", "obstacle", chromedp.Click(chromedp.CSS(`nav [href$="dead-letters"]`)))
	visit("retried", "#1 applied", chromedp.Click(chromedp.CSS(`button[value="1"]`)))
}

func protectedThenRefunded(today time.Time) []scenario.Step {
	day := func(n int) int64 { return today.AddDate(0, 0, n-62).Unix() }
	event := func(id, eventType string, on int, format string, args ...any) scenario.Step {
		return scenario.Step{Event: pawltest.Event(id, eventType, day(on), fmt.Sprintf(format, args...))}
	}
	const subscription = `{"id":"sub_42","customer":"cus_42","status":%q,"current_period_end":%d,"metadata":{"user_id":"user_42"},"items":{"data":[{"price":{"id":"price_pro"}}]}}`
	return []scenario.Step{
		event("evt_4201", "customer.subscription.created", 0, subscription, "trialing", day(14)),
		event("evt_4202", "customer.subscription.updated", 14, subscription, "active", day(44)),
		event("evt_4203", "invoice.paid", 14, `{"id":"in_42","customer":"cus_42","subscription":"sub_42","status":"paid","charge":"ch_42","amount_paid":2900,
			"lines":{"data":[{"type":"subscription","amount":2900,"period":{"start":%d,"end":%d}}]}}`, day(14), day(44)),
		event("evt_4204", "customer.subscription.updated", 44, subscription, "past_due", day(74)),
		{Subscription: "sub_42", StartedAt: new(time.Unix(day(14), 0)), Days: 90},
		event("evt_4205", "charge.refunded", 54, `{"id":"ch_42","customer":"cus_42","amount":2900,"amount_refunded":2900,"refunded":true}`),
	}
}
