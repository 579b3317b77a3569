// Package docs_test checks that the manual points only at things that exist.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("..")

	codeBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan  = regexp.MustCompile("`[^`]*`")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// GitHub makes an anchor from a heading by dropping these characters and turning spaces into hyphens.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	// A file or folder of the repository, written as code.
	sourcePath = regexp.MustCompile("`((?:cmd|consumers|deploy|ingress|internal|loadtest|migrations|schema)/[\\w/.*-]*)`")
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, target := range links(t, page) {
			file, anchor, _ := strings.Cut(target, "#")
			if _, err := fs.Stat(repository, file); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, file)
			} else if anchor != "" && !slices.Contains(anchors(t, file), anchor) {
				t.Errorf("%s links to #%s in %s, which has no such heading", page, anchor, file)
			}
		}
	}
}

func TestNamedSourceFilesExist(t *testing.T) {
	for _, page := range pages(t) {
		for _, match := range sourcePath.FindAllStringSubmatch(prose(t, page), -1) {
			// deploy/.env is the reader's to create.
			if name := path.Clean(match[1]); name != "deploy/.env" && len(glob(t, name)) == 0 {
				t.Errorf("%s names %s, which does not exist", page, name)
			}
		}
	}
}

func TestEveryPageIsListed(t *testing.T) {
	const index = "docs/README.md"
	listed := links(t, index)
	for _, page := range glob(t, "docs/*.md") {
		if page != index && !slices.Contains(listed, page) {
			t.Errorf("%s does not list %s", index, page)
		}
	}
}

// pages lists the Markdown files at the top of the repository and up to two folders down.
func pages(t *testing.T) []string {
	found := slices.Concat(glob(t, "*.md"), glob(t, "[a-z]*/*.md"), glob(t, "[a-z]*/*/*.md"))
	if !slices.Contains(found, "docs/README.md") {
		t.Fatalf("the manual is not among %v", found)
	}
	return found
}

// links lists a page's links within the repository, as paths from its top.
func links(t *testing.T, page string) []string {
	var targets []string
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
		switch target := match[1]; {
		case strings.Contains(target, "://"):
		case strings.HasPrefix(target, "#"):
			targets = append(targets, page+target)
		default:
			targets = append(targets, path.Join(path.Dir(page), target))
		}
	}
	return targets
}

func anchors(t *testing.T, page string) []string {
	var found []string
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		found = append(found, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

// prose returns a page without its code blocks.
func prose(t *testing.T, page string) string {
	text, err := fs.ReadFile(repository, page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

func glob(t *testing.T, pattern string) []string {
	names, err := fs.Glob(repository, pattern)
	if err != nil {
		t.Fatal(err)
	}
	return names
}
