# The shipped `en`, cut down from $(WORK)/wide.safetensors. The Makefile beside this file includes it.
WIDE := $(WORK)/wide.safetensors
QUESTIONS := $(WORK)/wide/questions.mrg
QUICK := $(WORK)/quick
TUTOR := $(PYTHON) tutor.py $(WIDE)
# The counts are out of reach so that the learner keeps its tutor's words and chains.
PUPIL := $(RUN) --set anneal=true --set decay=0 --set average=0 --set label_rate=1 \
	--set word_count=1000000000 --set chain_count=1000000000
MUON := --set optimizer=muon --set batch_tokens=6144 --set rate=0.002 --set table_rate=0.5 \
	--set tree_weight=0.1 --set weight_decay=0.03

$(WORK)/cut.safetensors: $(WIDE)
	$(PYTHON) narrow.py $< 128 $@

$(WORK)/own.mrg: $(WIDE) $(WORK)/sentences.txt
	$(FASTRNN) parse --model $< --input tokens $(WORK)/sentences.txt --output $@.whole
	$(PYTHON) silver.py $@.whole > $@

$(WORK)/tutored.safetensors: $(WORK)/cut.safetensors $(WORK)/own.mrg
	$(TUTOR) 1 $(WORK)/own.mrg $(WORK)/gold.mrg $(PUPIL) $(MUON) --from $< --threads 1 --passes 1 \
		--set dropout=0.03 --set word_dropout=0.25 --output $@.part
	mv $@.part $@

$(QUICK)/teacher.pt: $(WORK)/sentences.txt | $(TORCH)/ready
	mkdir -p $(@D)
	cp $< $(@D)
	$(TEACHER) teacher_train.py $(DATA) $(@D) --masc 1 --craft 0

$(WORK)/doubtful.txt: $(WIDE) $(WORK)/sentences.txt
	tail -n +$$(($(SENTENCES) + 1)) $(WORK)/sentences.txt > $@.rest
	$(PYTHON) doubtful.py $(DATA) $< $@.rest > $@

$(QUICK)/labelled-%: $(QUICK)/teacher.pt $(WORK)/doubtful.txt
	$(TEACHER) teacher_label.py $(@D) $(WORK)/doubtful.txt $(@D)/silver --worker $* --workers 2
	touch $@

$(WORK)/relabelled.mrg: $(QUICK)/labelled-0 $(QUICK)/labelled-1
	$(PYTHON) silver.py $(QUICK)/silver/*.mrg > $@

$(WORK)/familiar.mrg: $(WORK)/own.mrg
	head -n 48000 $< > $@

$(QUESTIONS): $(WIDE)
	mkdir -p $(@D)
	$(PYTHON) questions.py $< $(WORK)/sentences.txt $(WORK)/gold.mrg > $@

$(WORK)/retaught.safetensors: $(WORK)/tutored.safetensors $(WORK)/relabelled.mrg \
		$(WORK)/familiar.mrg $(QUESTIONS)
	$(PYTHON) overlap.py $(DATA) $(WORK)/relabelled.mrg $(WORK)/own.mrg $(QUESTIONS)
	$(TUTOR) 0.3 $(WORK)/relabelled.mrg $(WORK)/familiar.mrg $(WORK)/gold.mrg $(WORK)/masc.mrg \
		$(QUESTIONS) $(PUPIL) $(MUON) --from $< --threads 2 --passes 5 \
		--set dropout=0.1 --set word_dropout=0.5 --output $@.part
	mv $@.part $@

$(WORK)/narrow.safetensors: $(WORK)/retaught.safetensors
	$(FASTRNN) train $(WORK)/gold.mrg $(WORK)/masc.mrg $(QUESTIONS) $(PUPIL) --from $< --threads 1 \
		--passes 1 --set rate=0.0001 --set table_rate=2 --set word_dropout=1 --set dropout=0.15 \
		--set hints=0.2 --set compact=true --output $@.part
	mv $@.part $@

$(SHIPPED)/en.safetensors: $(WORK)/narrow.safetensors
	$(TRAIN) $(WORK)/gold.mrg --recipe rbm --from $< --passes 3 --threads 2 \
		--output $(WORK)/en.safetensors
	cp $(WORK)/en.safetensors $@
