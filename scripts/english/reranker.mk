# A reranker for `en`, $(WORK)/en-ssn.safetensors. The Makefile beside this file includes it.
ifdef TINY
SSN_WIDTHS := --set width=16 --set word_width=16
endif
SSN_WIDTHS ?= --set width=256 --set word_width=128
SSN_TRAIN = $(TRAIN) --set precision=bfloat16 --set dropout=0 --set average=0 --set weight_decay=0.02

# A generative network learns from all of the trees that `en` did. Its gain comes mostly from their
# number. The counts keep about 7,000 known words, and so a file under 5 MB.
$(WORK)/ssn-generative.safetensors: $(WORK)/silver.mrg $(WORK)/rest.mrg $(WORK)/gold.mrg
	$(SSN_TRAIN) $^ $(WORK)/gold.mrg --dev $(GOLD)/masc-dev.mrg --recipe gssn $(SSN_WIDTHS) \
		--passes $(or $(PASSES),2) --set weight_decay_passes=2 --set buckets=8192 --set tagger=en \
		--set word_count=400 --set chain_count=17000 --set optimizer=muon --set rate=0.003 \
		--set table_rate=3 --set warm_up=100 --set batch_tokens=12288
	$(FINISH)

# It is retrained on the lists that `en` makes for sentences that neither has seen, and for the gold
# ones. Its weight is chosen on the dev sets.
$(WORK)/en-ssn.safetensors: $(WORK)/ssn-generative.safetensors $(WORK)/unseen.mrg \
		$(WORK)/en.safetensors
	$(SSN_TRAIN) $(WORK)/unseen.mrg $(WORK)/gold.mrg $(DEV:%=--dev %) --recipe dgssn --from $< \
		--passes 1 --set weight_decay_passes=1 --set lists_from=$(WORK)/en.safetensors \
		--set loss=margin --set likelihood_weight=0.2 --set rerank_weight=0.4 --set optimizer=adam \
		--set rate=0.0005 --set batch_tokens=2048 --set compact=true
	$(FINISH)
