# The shipped SSN, $(WORK)/en-ssn.safetensors. The Makefile beside this file includes it.
SSN_TRAIN = $(FASTRNN) train --recipe gssn --dev $(WORK)/ssn-dev.mrg --threads 1 --resume \
	--patience 0 --set precision=bfloat16 --set anneal=true --set decay=0 --set batch_tokens=2048

$(WORK)/ssn-dev.mrg: $(DATA)/masc/dev.mrg
	awk 'NR % 4 == 0' $< > $@

$(WORK)/ssn-silver.safetensors: $(WORK)/silver.mrg $(WORK)/gold.mrg $(WORK)/ssn-dev.mrg
	$(SSN_TRAIN) $< $(WORK)/gold.mrg --output $@.part --passes 3 --set rate=0.0025 \
		--set table_rate=3 --set warm_up=100 --set dropout=0 --set average=0 --set tagger=en \
		--set width=256 --set word_width=128 --set buckets=8192 --set word_count=50 \
		--set chain_count=2000
	mv $@.part $@

$(WORK)/ssn-gold.safetensors: $(WORK)/ssn-silver.safetensors
	$(SSN_TRAIN) $(WORK)/gold.mrg --output $@.part --from $< --passes 1 --set rate=0.0005 \
		--set compact=true
	mv $@.part $@

# `en` must be final by now: the weight is chosen for its scores.
$(WORK)/en-ssn.safetensors: $(WORK)/ssn-gold.safetensors
	$(PYTHON) reranker_weight.py en $< $(DATA)/masc/dev.mrg $@
