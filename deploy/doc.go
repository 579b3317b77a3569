// Package deploy holds the files that run Pawl in production, and their tests. See docs/deploy.md.
package deploy
