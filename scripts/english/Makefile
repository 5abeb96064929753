# The shipped models, in stages that resume. `make english` at the project's root runs them all.
ROOT := $(abspath ../..)
DATA ?= $(abspath $(ROOT)/../shared/data)
WORK ?= $(ROOT)/build/english
PYTHON ?= $(ROOT)/.venv/bin/python
FASTRNN ?= $(PYTHON) -m fastrnn
# PyTorch lives in an environment of its own, and reaches fastrnn through the checkout.
TORCH ?= $(WORK)/torch
TEACHER := PYTHONPATH=$(ROOT) $(TORCH)/bin/python
SHIPPED := $(ROOT)/fastrnn/data

# The teacher labels this many of the text's 367,000 sentences.
SENTENCES ?= 192000
RUN := --dev $(DATA)/masc/dev.mrg --dev $(DATA)/craft/dev.mrg --resume --patience 0 \
	--set precision=bfloat16
TRAIN := $(FASTRNN) train $(RUN)
STUDENT := --threads 4 --set anneal=true --set decay=0 --set word_count=4 --set chain_count=60 \
	--set table_rate=2 --set label_rate=1 --set word_dropout=1 --set average=0

.PHONY: all ingredients
.DELETE_ON_ERROR:

all: $(SHIPPED)/en.safetensors $(WORK)/masc-dev/000.mrg $(WORK)/craft-dev/000.mrg
	$(MAKE) $(WORK)/en-ssn.safetensors
	cp $(WORK)/en-ssn.safetensors $(SHIPPED)
	$(PYTHON) $(ROOT)/benchmarks/accuracy.py --data $(DATA) --teacher $(WORK)

$(WORK):
	mkdir -p $@

$(TORCH)/ready: | $(WORK)
	$(PYTHON) -m venv $(TORCH)
	$(TORCH)/bin/pip install -q -r requirements.txt
	touch $@

$(WORK)/teacher.pt: | $(TORCH)/ready
	$(TEACHER) teacher_train.py $(DATA) $(WORK)

$(WORK)/sentences.txt: | $(WORK)
	$(PYTHON) sentences.py $(DATA) > $@

$(WORK)/%-dev/000.mrg: $(WORK)/teacher.pt $(WORK)/sentences.txt
	$(FASTRNN) treebank words $(DATA)/$*/dev.mrg > $(WORK)/$*-dev.txt
	$(TEACHER) teacher_label.py $(WORK) $(WORK)/$*-dev.txt $(@D)

$(WORK)/labelled-%: $(WORK)/teacher.pt $(WORK)/sentences.txt
	head -n $(SENTENCES) $(WORK)/sentences.txt > $@.txt
	$(TEACHER) teacher_label.py $(WORK) $@.txt $(WORK)/silver --worker $* --workers 2
	mv $@.txt $@

# The corpora's own splits share short sentences such as headings. Training leaves those out.
$(WORK)/masc.mrg $(WORK)/craft.mrg: $(WORK)/%.mrg: | $(WORK)
	$(PYTHON) overlap.py $(DATA) $(DATA)/$*/train.mrg --filter > $@

$(WORK)/gold.mrg: $(WORK)/masc.mrg $(WORK)/craft.mrg
	cat $^ > $@

$(WORK)/silver.mrg: $(WORK)/labelled-0 $(WORK)/labelled-1
	$(PYTHON) silver.py $(WORK)/silver/*.mrg > $@

$(WORK)/no-overlap: $(WORK)/gold.mrg $(WORK)/silver.mrg
	$(PYTHON) overlap.py $(DATA) $^
	touch $@

$(WORK)/vectors.txt: $(WORK)/silver.mrg $(WORK)/gold.mrg
	$(TEACHER) vectors.py $(WORK) > $@

MIXED := $(WORK)/silver.mrg $(WORK)/gold.mrg $(STUDENT) --set optimizer=muon \
	--set batch_tokens=6144 --set weight_decay=0.03 --set tree_weight=0.3

# MASC comes twice: it alone has speech, e-mail and other informal text.
$(WORK)/mixed.safetensors: $(WORK)/vectors.txt | $(WORK)/no-overlap
	$(TRAIN) $(MIXED) $(WORK)/masc.mrg --vectors $< --set vector_words=100000 --passes 8 \
		--set rate=0.005 --set anneal_to=0.3333 --set dropout=0.12 --log $@.log --output $@.part
	mv $@.part $@

$(WORK)/cooled.safetensors: $(WORK)/mixed.safetensors
	$(TRAIN) $(MIXED) --from $< --seed 1 --passes 1 --set rate=0.002 --set dropout=0.18 \
		--output $@.part
	mv $@.part $@

$(WORK)/averaged.safetensors: $(WORK)/cooled.safetensors
	$(PYTHON) average.py $< $(WORK)/mixed.safetensors.part.checkpoint $@

$(WORK)/gold-last.safetensors: $(WORK)/averaged.safetensors
	$(TRAIN) $(WORK)/gold.mrg $(WORK)/masc.mrg $(STUDENT) --from $< --passes 1 \
		--set rate=0.0002 --set compact=true --output $@.part
	mv $@.part $@

$(WORK)/questions.mrg: $(WORK)/gold-last.safetensors
	$(PYTHON) questions.py $< $(WORK)/sentences.txt $(WORK)/gold.mrg > $@

$(WORK)/wide.safetensors: $(WORK)/questions.mrg
	$(TRAIN) $< $(WORK)/gold.mrg $(STUDENT) --from $(WORK)/gold-last.safetensors --passes 1 \
		--set rate=0.0001 --set hints=0.2 --set longest=40 --set compact=true --output $@.part
	mv $@.part $@

ingredients: $(WORK)/vectors.txt
	$(PYTHON) ingredients.py $(DATA) $(WORK)

include narrow.mk reranker.mk
