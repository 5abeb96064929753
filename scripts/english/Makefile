# New English models, in WORK: a teacher, its labels, one run for each model, and calibration.
# Every stage goes on from where it was stopped. TINY=1 tries the whole chain in minutes.
ROOT := $(abspath ../..)
DATA ?= $(abspath $(ROOT)/../shared/data)
WORK ?= $(ROOT)/build/english$(if $(TINY),-tiny)
THREADS ?= 2
PYTHON ?= $(ROOT)/.venv/bin/python
FASTRNN ?= $(PYTHON) -m fastrnn
# PyTorch lives in an environment of its own, and reaches fastrnn through the checkout. The settings
# of malloc keep it from mapping fresh pages for every tensor.
TORCH ?= $(ROOT)/build/torch/bin/python
WITH_TORCH := MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=2000000000 \
	MALLOC_TOP_PAD_=100000000 PYTHONPATH=$(ROOT) $(TORCH)

ifdef TINY
LABELS := $(WORK)/labels
MOST := --most 40
TEACHER := --encoder FacebookAI/roberta-base --layers 3 --passes 1
TOKENS := 4000
PASSES := 1
endif
LABELS ?= labels
TEACHER ?= --encoder FacebookAI/roberta-base --layers 12 --passes 4
TOKENS ?= 15200000
LAYER_TOKENS := 5000000

GOLD := $(WORK)/gold
DEV := $(GOLD)/masc-dev.mrg $(GOLD)/craft-dev.mrg
TRAIN = $(FASTRNN) train --output $@.part --resume --threads $(THREADS) --patience 0 \
	--set anneal=true --set decay=0
FINISH = mv $@.part $@ && rm $@.part.checkpoint
STUDENT := --set optimizer=muon --set table_rate=2 --set precision=int8 --set batch_tokens=12288 \
	--set weight_decay=0.05 --set average=0 --set compact=true --set hints=0.15 --set swaps=0.15 \
	--set drop_stops=0.06 --set headlines=0.1
NEW := --set rate=0.004 --set word_count=6 --set chain_count=2000 --set binarized_labels=false \
	--set paired_marks=true
# The draft is the first part of the large model's training. It teaches `en`, which teaches it in turn.
draft_SETTINGS := $(NEW) --passes $(or $(PASSES),4) --set layers=4 --set lstm_width=192 \
	--set leaf_width=192 --set width=128 --set word_width=160 --set dropout=0.12
en_SETTINGS := $(NEW) --passes $(or $(PASSES),6) --set layers=3 --set lstm_width=96 \
	--set leaf_width=128 --set width=64 --set dropout=0.04 --teacher $(WORK)/draft.parser.safetensors
en-large_SETTINGS := --from $(WORK)/draft.parser.safetensors --passes $(or $(PASSES),2) \
	--set rate=0.002 --set dropout=0.08 --teacher $(WORK)/en.safetensors --set teacher_share=0.25
# The small layers are as wide as their share of a parse's time allows.
en_DEPENDENCIES := --set hidden_units=64 --set state_dropout=0
en_FUNCTIONS := --set hidden_units=32 --set state_dropout=0
en-large_DEPENDENCIES := --set hidden_units=256
en-large_FUNCTIONS := --set hidden_units=128

.PHONY: all
.DELETE_ON_ERROR:
.SECONDARY:

all: $(WORK)/en.safetensors $(WORK)/en-large.safetensors $(WORK)/en-ssn.safetensors

$(ROOT)/build/torch/bin/python:
	$(PYTHON) -m venv $(ROOT)/build/torch
	$@ -m pip install -q -r requirements.txt

$(WORK)/names.json:
	$(PYTHON) gold.py $(DATA) $(WORK) $(MOST)

# The teacher is kept with its labels: with that folder alone, another machine can go on.
$(LABELS)/teacher.safetensors: | $(WORK)/names.json $(TORCH)
	mkdir -p $(LABELS)
	$(WITH_TORCH) train_teacher.py $(WORK) $@ $(TEACHER) --threads $(THREADS)

$(LABELS)/teacher.txt: | $(LABELS)/teacher.safetensors $(WORK)/names.json $(TORCH)
	$(WITH_TORCH) label.py $(DATA) $(WORK) $(LABELS)/teacher.safetensors --threads $(THREADS)
	$(PYTHON) score_teacher.py $(DATA) $(WORK) > $@

$(LABELS)/chosen.npy: | $(WORK)/names.json
	mkdir -p $(LABELS)
	$(PYTHON) choose.py $(DATA) $(WORK) $@ --tokens $(TOKENS) $(MOST)

# Labels that are complete need no teacher.
$(LABELS)/complete:
	$(MAKE) $(WORK)/names.json $(TORCH) $(LABELS)/teacher.txt $(LABELS)/chosen.npy
	$(WITH_TORCH) label.py $(DATA) $(WORK) $(LABELS)/teacher.safetensors $(LABELS) \
		--threads $(THREADS)
	touch $@

$(WORK)/silver.mrg: $(LABELS)/complete | $(WORK)/names.json
	$(PYTHON) export.py $(DATA) $(WORK) $(LABELS)

$(WORK)/unseen.mrg: $(WORK)/silver.mrg ;

$(WORK)/gold.mrg: | $(WORK)/names.json
	cat $(GOLD)/masc-train.mrg $(GOLD)/craft-train.mrg > $@

$(WORK)/en.parser.safetensors: $(WORK)/draft.parser.safetensors
$(WORK)/en-large.parser.safetensors: $(WORK)/en.safetensors

$(WORK)/%.parser.safetensors: $(WORK)/silver.mrg $(WORK)/gold.mrg
	$(TRAIN) $< $(WORK)/gold.mrg $(WORK)/gold.mrg $(DEV:%=--dev %) $(STUDENT) $($*_SETTINGS)
	$(FINISH)

# The next three train a small layer each, and change no other weight.
$(WORK)/%.rbm.safetensors: $(WORK)/%.parser.safetensors
	$(TRAIN) $(GOLD)/masc-train.mrg --dev $(GOLD)/masc-dev.mrg --recipe rbm --from $< --passes 2
	$(FINISH)

$(WORK)/%.dependencies.safetensors: $(WORK)/%.rbm.safetensors
	awk 'NR > $(LAYER_TOKENS) && !NF { exit } 1' $(WORK)/silver.conllu > $@.conllu
	$(TRAIN) $@.conllu $(patsubst %,$(GOLD)/%-train.conllu,ewt ewt ewt eslspok) --passes 2 \
		--dev $(GOLD)/ewt-dev.conllu --recipe dependencies --from $< --set rate=0.003 \
		$($*_DEPENDENCIES)
	$(FINISH)

$(WORK)/%.functions.safetensors: $(WORK)/%.dependencies.safetensors
	$(TRAIN) $(WORK)/silver.mrg $(patsubst %,$(GOLD)/%-train.mrg,masc masc masc craft) --passes 1 \
		--dev $(GOLD)/masc-dev.mrg --recipe functions --from $< --set table_rate=4 \
		$($*_FUNCTIONS)
	$(FINISH)

$(WORK)/en-large.trimmed.safetensors: $(WORK)/en-large.functions.safetensors
	$(PYTHON) trim.py $< $(WORK)/draft.parser.safetensors $@

$(WORK)/en.safetensors: $(WORK)/en.functions.safetensors
	$(PYTHON) calibrate.py $< $@ $(DEV)

$(WORK)/en-large.safetensors: $(WORK)/en-large.trimmed.safetensors
	$(PYTHON) calibrate.py $< $@ $(DEV)

include reranker.mk
