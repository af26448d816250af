// Package cron manages crontabs.
package cron
