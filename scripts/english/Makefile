# New English models, in WORK: the transformer, its labels, and the two fast models that learn from
# them. Every stage goes on from where it was stopped. TINY=1 tries the whole chain in minutes.
ROOT := $(abspath ../..)
DATA ?= $(abspath $(ROOT)/../shared/data)
WORK ?= $(ROOT)/build/english$(if $(TINY),-tiny)
THREADS ?= 2
PYTHON ?= $(ROOT)/.venv/bin/python
FASTRNN ?= $(PYTHON) -m fastrnn
# These keep PyTorch from mapping fresh pages for every tensor.
MALLOC := MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=2000000000 \
	MALLOC_TOP_PAD_=100000000

ifdef TINY
MOST := --most 40
ENCODER := FacebookAI/roberta-base --set transformer_layers=2 --set frozen_layers=1
TOKENS := 9000
PASSES := 1
endif
ENCODER ?= FacebookAI/roberta-large --set transformer_layers=20 --set frozen_layers=4
TOKENS ?= 20000000
LAYER_TOKENS := 5000000
# With TEACHER=en-transformer, the shipped transformer labels the text, and none is trained.
# With TEACHER=en-large, that model labels it in minutes, and only `en` and its reranker are trained.
TEACHER ?= $(WORK)/en-transformer.safetensors
ifeq ($(TEACHER),en-large)
STUDENTS := en en-ssn
LARGE := en-large
# The reranker can learn little from labels that `en` already imitates.
$(WORK)/labels/unseen-%.jsonl: override TEACHER := en-transformer
else
STUDENTS := en-large en en-ssn
LARGE := $(WORK)/en-large.parser.safetensors
endif

GOLD := $(WORK)/gold
DEV := $(GOLD)/masc-dev.mrg $(GOLD)/craft-dev.mrg
UD := $(patsubst %,$(GOLD)/%-train.conllu,ewt gum eslspok)
TRAIN = $(FASTRNN) train --output $@.part --resume --threads $(THREADS) --patience 0 \
	--set anneal=true --set decay=0
FINISH = mv $@.part $@ && rm $@.part.checkpoint

TEACHING := $(patsubst %,$(GOLD)/%-train.mrg,masc masc craft) --dev $(GOLD)/masc-dev.mrg \
	--set chain_count=20 --set run_ons=0.025 --set typos=0.004 --set drop_apostrophes=0.06 \
	--set drop_stops=0.04 --set headlines=0.04 --set recase=0.03 --set hints=0.03
STUDENT := $(DEV:%=--dev %) --set optimizer=muon --set table_rate=2 --set batch_tokens=12288 \
	--set weight_decay=0.05 --set average=0 --set compact=true --set hints=0.15 --set swaps=0.15 \
	--set drop_stops=0.06 --set headlines=0.1 --set run_ons=0.1 --set drop_apostrophes=0.1 \
	--set typos=0.005 --set label_rate=3 --set binarized_labels=false --set activation_decay=0.002
NEW := --set rate=0.004 --set word_count=8 --set chain_count=1000 --set paired_marks=true
TREES := $(WORK)/silver.mrg $(WORK)/gold.mrg $(WORK)/gold.mrg
# The annotation layers are as wide as their share of a parse's time allows.
en_DEPENDENCIES := --set hidden_units=96 --set state_dropout=0
en_FUNCTIONS := --set hidden_units=48 --set state_dropout=0 --passes 2
en-large_DEPENDENCIES := --set hidden_units=256
en-large_FUNCTIONS := --set hidden_units=128

.PHONY: all labels
.DELETE_ON_ERROR:
.SECONDARY:

all: $(STUDENTS:%=$(WORK)/%.safetensors)

$(WORK)/held-out.txt:
	$(PYTHON) gold.py $(DATA) $(WORK) $(MOST)

$(WORK)/gold.mrg: | $(WORK)/held-out.txt
	cat $(GOLD)/masc-train.mrg $(GOLD)/craft-train.mrg > $@

# The teacher. CRAFT is as large as MASC and of one narrow kind, so MASC counts twice.
$(WORK)/en-transformer.draft.safetensors: | $(WORK)/held-out.txt
	$(MALLOC) $(TRAIN) $(TEACHING) --encoder $(ENCODER) --passes 1 --set paired_marks=true
	$(FINISH)

$(WORK)/en-transformer.parser.safetensors: $(WORK)/en-transformer.draft.safetensors
	$(MALLOC) $(TRAIN) $(TEACHING) --from $< --passes $(or $(PASSES),2) --set rate=0.0008 \
		--set label_rate=2 --set warm_up=100 --set batch_tokens=1024
	$(FINISH)

$(WORK)/en-transformer.dependencies.safetensors: $(WORK)/en-transformer.parser.safetensors
	$(TRAIN) $(UD) --dev $(GOLD)/ewt-dev.conllu --recipe dependencies --from $< \
		--passes $(or $(PASSES),6) --set hidden_units=192 --set morphology_units=64 \
		--set rate=0.003 --set table_rate=2 --set state_dropout=0.3
	$(FINISH)

$(WORK)/en-transformer.functions.safetensors: $(WORK)/en-transformer.dependencies.safetensors
	$(TRAIN) $(GOLD)/masc-train.mrg --dev $(GOLD)/masc-dev.mrg --recipe functions --from $< \
		--passes $(or $(PASSES),4) --set hidden_units=64 --set table_rate=2 --set state_dropout=0.3
	$(FINISH)

$(WORK)/en-transformer.safetensors: $(WORK)/en-transformer.functions.safetensors $(WORK)/gold.mrg
	$(PYTHON) calibrate.py $< $@ $(WORK)/gold.mrg $(GOLD)/masc-dev.mrg

# Its labels, a part at a time.
$(WORK)/text/chosen: | $(WORK)/held-out.txt
	$(PYTHON) choose.py $(DATA) $(WORK) --tokens $(TOKENS) $(MOST)
	touch $@

$(WORK)/labels/%.jsonl: | $(filter %.safetensors,$(TEACHER))
	mkdir -p $(@D)
	$(FASTRNN) parse $(WORK)/text/$*.txt --input tokens --model $(TEACHER) --threads $(THREADS) \
		--format json --function-tags --dependencies --output $@

labels: $(patsubst $(WORK)/text/%.txt,$(WORK)/labels/%.jsonl,$(wildcard $(WORK)/text/*.txt))

$(WORK)/silver.mrg: | $(WORK)/text/chosen
	$(MAKE) labels
	$(PYTHON) export.py $(WORK) --dependency-tokens $(LAYER_TOKENS)

$(WORK)/unseen.mrg: $(WORK)/silver.mrg ;

# The students.
$(WORK)/en-large.parser.safetensors: $(TREES)
	$(TRAIN) $(TREES) $(STUDENT) $(NEW) --passes $(or $(PASSES),8) --set dropout=0.08 \
		--set layers=4 --set lstm_width=192 --set leaf_width=192 --set width=128 --set word_width=160
	$(FINISH)

$(WORK)/rest.mrg: $(filter %.safetensors,$(LARGE)) | $(WORK)/text/chosen
	$(FASTRNN) parse $(WORK)/rest.txt --input tokens --model $(LARGE) --threads $(THREADS) --output $@

# `en` learns the probabilities of `en-large` as well as the trees. It also gets that model's labels
# of the remaining text, without which it overfits, and more of CRAFT, since a small model loses most
# on the kind of text that the labels have least of.
MORE_GOLD := $(WORK)/gold.mrg $(GOLD)/craft-train.mrg
$(WORK)/en.draft.safetensors: $(TREES) $(WORK)/rest.mrg
	$(TRAIN) $(TREES) $(WORK)/rest.mrg $(MORE_GOLD) $(STUDENT) $(NEW) \
		--teacher $(LARGE) --set teacher_share=0.75 --passes $(or $(PASSES),4) --set layers=3 \
		--set lstm_width=96 --set leaf_width=128 --set width=64 --set dropout=0.03 \
		--set word_dropout=2 --set word_count=13 --set chain_count=2000 --set run_ons=0.06
	$(FINISH)

# Two passes with less noise follow, the last with a larger share of gold trees. The high counts
# keep the vocabulary, and so the file, from growing.
LESS_NOISE := $(STUDENT) --teacher $(LARGE) --passes 1 --set word_count=1000 --set chain_count=10000 \
	--set warm_up=50 --set label_rate=1 --set dropout=0.02 --set word_dropout=0.5 --set hints=0.05 \
	--set run_ons=0.03 --set headlines=0.05 --set recase=0.05 --set typos=0.002
$(WORK)/en.second-draft.safetensors: $(WORK)/en.draft.safetensors
	$(TRAIN) $(TREES) $(WORK)/rest.mrg $(MORE_GOLD) $(LESS_NOISE) --from $< --seed 1 \
		--set teacher_share=0.75 --set rate=0.0015
	$(FINISH)

$(WORK)/sample.mrg: $(WORK)/silver.mrg
	head -n 150000 $< > $@

$(WORK)/en.parser.safetensors: $(WORK)/en.second-draft.safetensors $(WORK)/sample.mrg
	$(TRAIN) $(WORK)/sample.mrg $(MORE_GOLD) $(LESS_NOISE) --from $< \
		--set teacher_share=0.5 --set rate=0.0004
	$(FINISH)

# The next four train a small layer each, and change no other weight.
$(WORK)/%.rbm.safetensors: $(WORK)/%.parser.safetensors
	$(TRAIN) $(GOLD)/masc-train.mrg --dev $(GOLD)/masc-dev.mrg --recipe rbm --from $< --passes 2
	$(FINISH)

$(WORK)/%.silver.safetensors: $(WORK)/%.rbm.safetensors
	$(TRAIN) $(WORK)/silver.conllu $(UD) $(UD) --passes 2 --dev $(GOLD)/ewt-dev.conllu \
		--recipe dependencies --from $< --set rate=0.003 $($*_DEPENDENCIES)
	$(FINISH)

$(WORK)/%.dependencies.safetensors: $(WORK)/%.silver.safetensors
	$(TRAIN) $(GOLD)/ewt-train.conllu $(UD) --passes 1 --dev $(GOLD)/ewt-dev.conllu \
		--recipe dependencies --from $< --set rate=0.0007 --set state_dropout=0.1
	$(FINISH)

$(WORK)/%.functions.safetensors: $(WORK)/%.dependencies.safetensors
	$(TRAIN) $(WORK)/silver.mrg $(patsubst %,$(GOLD)/%-train.mrg,masc masc masc craft) --passes 1 \
		--dev $(GOLD)/masc-dev.mrg --recipe functions --from $< --set table_rate=4 \
		$($*_FUNCTIONS)
	$(FINISH)

$(WORK)/en.safetensors $(WORK)/en-large.safetensors: $(WORK)/%.safetensors: \
		$(WORK)/%.functions.safetensors $(WORK)/gold.mrg
	$(PYTHON) calibrate.py --search $< $@ $(WORK)/gold.mrg $(DEV)

include reranker.mk
