package main

import (
	"slices"
	"strings"
	"testing"
)

// steady returns readings in which every gauge stays at 5, but for what alter does to one.
func steady(name string, alter func(samples []float64)) *readings {
	r := &readings{samples: map[string][]float64{}}
	for _, g := range slices.Concat(gauges, diskGauges) {
		r.samples[g.name] = slices.Repeat([]float64{5}, rounds)
	}
	alter(r.samples[name])
	return r
}

func TestALeakOfOneInARoundFailsTheSoakAndAPeakDoesNot(t *testing.T) {
	for _, g := range gauges {
		err := steady(g.name, func(samples []float64) {
			for i := range samples {
				samples[i] += float64(i)
			}
		}).judge()
		if err == nil || !strings.HasPrefix(err.Error(), g.name+": grew") {
			t.Errorf("a leak of %s gives %v", g.name, err)
		}
		if err := steady(g.name, func(samples []float64) { samples[rounds-1] = 1000 }).judge(); err != nil {
			t.Error(err)
		}
	}
}

func TestDiskUsePastItsCapAtAnyTimeFailsTheSoak(t *testing.T) {
	for _, g := range diskGauges {
		if steady(g.name, func(samples []float64) { samples[rounds/4] = 1000 }).judge() == nil {
			t.Errorf("%s passed", g.name)
		}
	}
}
