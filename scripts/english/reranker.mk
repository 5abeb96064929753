# A reranker for `en`, $(WORK)/en-ssn.safetensors. The Makefile beside this file includes it.
# A generative network learns from the students' trees. It is then retrained on the lists that `en`
# makes for sentences that neither has seen, and for the gold ones. Its weight is chosen on more of
# the unseen ones.
THREADS ?= 1
ifdef TINY
SSN_GOLD := 200
SSN_SILVER := 200
SSN_DEV := 5
SSN_WIDTHS := --set width=16 --set word_width=16
endif
# The most trees that it takes of each kind. The teacher's are in a random order.
SSN_GOLD ?= 100000
SSN_SILVER ?= 550000
SSN_DEV ?= 3000
SSN_WIDTHS ?= --set width=256 --set word_width=128
SSN_PASSES ?= 2

# The thresholds grow with the trees, which keeps about 8,000 known words and a file under 6 MB.
SSN_NEW = $(SSN_WIDTHS) --set buckets=8192 --set tagger=en --set rate=0.0025 \
	--set word_count=$$(($$(wc -l < $<) / 4700 + 2)) --set chain_count=$$(($$(wc -l < $<) / 120 + 2))
# SSN_FROM=MODEL saves time: the generative network then starts from that SSN.
SSN_START = $(if $(SSN_FROM),--from $(SSN_FROM) --set rate=0.001,$(SSN_NEW))
SSN_TRAIN = $(FASTRNN) train --dev $(WORK)/ssn-dev.mrg --threads $(THREADS) --resume --patience 0 \
	--output $@.part --set precision=bfloat16 --set anneal=true --set decay=0 --set dropout=0 \
	--set average=0 --set weight_decay=0.02 --set batch_tokens=2048

$(WORK)/ssn-dev.mrg: $(WORK)/unseen.mrg
	head -n $(SSN_DEV) $< > $@

$(WORK)/ssn-unseen.mrg: $(WORK)/unseen.mrg
	awk 'NR > $(SSN_DEV)' $< > $@

$(WORK)/ssn-seen.mrg: $(WORK)/silver.mrg $(WORK)/gold.mrg
	(head -n $(SSN_SILVER) $<; head -n $(SSN_GOLD) $(WORK)/gold.mrg) > $@

$(WORK)/ssn-generative.safetensors: $(WORK)/ssn-seen.mrg $(WORK)/ssn-dev.mrg
	$(SSN_TRAIN) $< --recipe gssn $(SSN_START) --passes $(SSN_PASSES) \
		--set weight_decay_passes=$(SSN_PASSES) --set table_rate=3 --set warm_up=100
	mv $@.part $@
	rm $@.part.checkpoint

$(WORK)/en-ssn.safetensors: $(WORK)/ssn-generative.safetensors $(WORK)/ssn-unseen.mrg \
		$(WORK)/en.safetensors
	$(SSN_TRAIN) $(WORK)/ssn-unseen.mrg $(WORK)/gold.mrg --recipe dgssn --from $< --passes 1 \
		--set compact=true --set weight_decay_passes=1 --set lists_from=$(WORK)/en.safetensors \
		--set loss=margin --set parses=12 --set rerank_list=10 --set rerank_gap=3 \
		--set rerank_weight=0.4 --set rate=0.001 --set likelihood_weight=0.2
	mv $@.part $@
	rm $@.part.checkpoint
