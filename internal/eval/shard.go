package eval

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Shard is one of Count parts of an evaluation, numbered from 0. The zero value is all of it.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Set takes I/N.
func (s *Shard) Set(text string) error {
	before, after, _ := strings.Cut(strings.TrimSpace(text), "/")
	index, errIndex := strconv.Atoi(before)
	count, errCount := strconv.Atoi(after)
	switch shard := (Shard{index, count}); {
	case errIndex != nil || errCount != nil:
		return errors.New("write it as I/N, such as 0/3 for the first of three")
	case count < 1 || count > maxTrials:
		return fmt.Errorf("there may be from 1 to %d shards", maxTrials)
	case !shard.valid():
		return fmt.Errorf("shards are counted from 0, so %d of them are 0/%[1]d to %d/%[1]d", count, count-1)
	default:
		*s = shard
		return nil
	}
}

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the value of a flag.
func (Shard) Type() string { return "I/N" }

func (s Shard) valid() bool { return 0 <= s.Index && s.Index < s.Count && s.Count <= maxTrials }

// shardOf deals the trials out in rounds, each of which starts one shard further on. Models take turns in
// the trials' order, so without that, N shards of N models would each have one model, and its speed.
func shardOf(trial, shards int) int { return (trial + trial/shards) % shards }

// Part says which part of which evaluation a report is.
type Part struct {
	Shard
	// Plan is the same for all shards of one evaluation, and Total counts their trials.
	Plan  string `json:"plan"`
	Total int    `json:"total"`
}

// keepShard drops the trials of the other shards.
func (e *Evaluation) keepShard() {
	if e.Shard.Count == 0 {
		return
	}
	var keys []string
	var own []*job
	for i, j := range e.jobs {
		if keys = append(keys, j.Key); shardOf(i, e.Shard.Count) == e.Shard.Index {
			own = append(own, j)
		}
	}
	e.jobs, e.part = own, &Part{Shard: e.Shard, Plan: digest(keys), Total: len(keys)}
}
