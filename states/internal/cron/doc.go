// Package cron edits users' crontabs through the crontab program, in the layout that Salt uses,
// so that either tool can take over from the other.
package cron
