//go:build browser

// Package browsertest drives a headless Chromium through pages on loopback, as a person would.
package browsertest

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save a picture of each page")

// PhoneWidth is that of a small phone, in CSS pixels.
const PhoneWidth = 360

// A Step is one thing that a person does.
type Step = chromedp.Action[chromedp.Void]

// Theme sets the system's color scheme, "light" or "dark".
func Theme(scheme string) Step {
	return chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := cdp.Call(ctx, tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	})
}

// A Browser is one tab.
type Browser struct {
	t   *testing.T
	ctx context.Context
}

// Open starts a browser whose pages have this size.
func Open(t *testing.T, width, height int64) Browser {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*pawltest.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, chromedp.Headless, chromedp.NoFirstRun, chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true),
		chromedp.WSURLReadTimeout(pawltest.Patience))
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := Browser{t, ctx}
	b.Do(chromedp.EmulateViewport(width, height))
	return b
}

// Do takes steps that load no page.
func (b Browser) Do(steps ...Step) {
	b.t.Helper()
	for _, step := range steps {
		if _, err := chromedp.Run(b.ctx, step); err != nil {
			b.t.Fatal(err)
		}
	}
}

// Ask returns the value of a JavaScript expression, as text.
func (b Browser) Ask(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return text
}

// Visit takes steps that load a page. It checks that the page shows a text, and needs no scrolling sideways.
func (b Browser) Visit(name, want string, steps ...Step) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatalf("%s: %v", name, err)
	}
	if *screenshots != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
	if text := b.Ask("document.body.innerText"); !strings.Contains(text, want) {
		b.t.Fatalf("%s: want %q in:\n%s", name, want, text)
	}
	if b.Ask("document.documentElement.scrollWidth > innerWidth") == "true" {
		b.t.Errorf("%s: the page is wider than the screen", name)
	}
}

// TabTo presses Tab until the button, link or field with this label has the focus.
func (b Browser) TabTo(label string) {
	b.t.Helper()
	for range 100 {
		b.Do(chromedp.KeyEvent("\t"))
		if focused := b.Ask("document.activeElement == document.body ? '' : (document.activeElement.labels?.[0] ?? document.activeElement).innerText"); strings.HasPrefix(strings.TrimSpace(focused), label) {
			return
		}
	}
	b.t.Fatalf("the keyboard cannot reach %q in:\n%s", label, b.Ask("document.body.innerText"))
}

// Press presses a button or follows a link by the keyboard alone, and checks the page that follows as Visit does.
func (b Browser) Press(name, label, want string) {
	b.t.Helper()
	b.TabTo(label)
	b.Visit(name, want, chromedp.KeyEvent("\r"))
}
