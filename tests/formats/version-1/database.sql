BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
CREATE TABLE attempts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	counter TEXT NOT NULL, 
	created_at DATETIME NOT NULL
);
CREATE TABLE audit_log (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	created_at DATETIME NOT NULL, 
	user_id INTEGER, 
	user_name TEXT NOT NULL, 
	address TEXT NOT NULL, 
	action TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	cohort_id INTEGER, 
	cohort_name TEXT NOT NULL, 
	phenotype_name TEXT NOT NULL, 
	patient_id TEXT NOT NULL, 
	detail TEXT NOT NULL
);
INSERT INTO "audit_log" VALUES(1,'2027-01-01 04:12:04.324454',NULL,'tester','','added a user','done',NULL,'','','','Editor');
INSERT INTO "audit_log" VALUES(2,'2027-01-01 04:12:04.328327',NULL,'tester','','changed a role','done',1,'ward','','','Editor: editor');
INSERT INTO "audit_log" VALUES(3,'2027-01-01 04:12:12.963117',NULL,'tester (command line)','','exported the model','done',1,'ward','Delirium','','');
INSERT INTO "audit_log" VALUES(4,'2027-01-01 04:12:21.313178',NULL,'tester (command line)','','made a backup','done',NULL,'','','','');
CREATE TABLE bookmarks (
	phenotype_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	CONSTRAINT pk_bookmarks PRIMARY KEY (phenotype_id, patient_id, visit_id), 
	CONSTRAINT fk_bookmarks_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "bookmarks" VALUES(1,'007','');
CREATE TABLE clocks (
	cohort_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	stretches JSON NOT NULL, 
	CONSTRAINT pk_clocks PRIMARY KEY (cohort_id, patient_id), 
	CONSTRAINT fk_clocks_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
CREATE TABLE cluster_names (
	map_id INTEGER NOT NULL, 
	cluster INTEGER NOT NULL, 
	splits INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	CONSTRAINT pk_cluster_names PRIMARY KEY (map_id, cluster, splits), 
	CONSTRAINT fk_cluster_names_map_id FOREIGN KEY(map_id) REFERENCES maps (id) ON DELETE CASCADE
);
INSERT INTO "cluster_names" VALUES(1,1,1,'The first');
CREATE TABLE cohorts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	version_id INTEGER NOT NULL, 
	synthetic BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_cohorts_version_id FOREIGN KEY(version_id) REFERENCES versions (id), 
	CONSTRAINT uq_cohorts_name UNIQUE (name)
);
INSERT INTO "cohorts" VALUES(1,'ward',1,1,'2027-01-01 04:12:03.196107');
INSERT INTO "cohorts" VALUES(2,'part',2,1,'2027-01-01 04:12:09.370651');
CREATE TABLE comparisons (
	phenotype_id INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	result JSON, 
	CONSTRAINT pk_comparisons PRIMARY KEY (phenotype_id, revision), 
	CONSTRAINT fk_comparisons_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
CREATE TABLE credentials (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	user_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	used_at DATETIME, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT fk_credentials_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT uq_credentials_digest UNIQUE (digest)
);
CREATE TABLE cutoffs (
	phenotype_id INTEGER NOT NULL, 
	top INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	aim TEXT NOT NULL, 
	CONSTRAINT pk_cutoffs PRIMARY KEY (phenotype_id), 
	CONSTRAINT fk_cutoffs_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "cutoffs" VALUES(1,36,2,1,'');
CREATE TABLE dismissals (
	phenotype_id INTEGER NOT NULL, 
	anchor TEXT NOT NULL, 
	CONSTRAINT pk_dismissals PRIMARY KEY (phenotype_id, anchor), 
	CONSTRAINT fk_dismissals_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "dismissals" VALUES(1,'overnight');
CREATE TABLE erasures (
	cohort_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	CONSTRAINT pk_erasures PRIMARY KEY (cohort_id, patient_id), 
	CONSTRAINT fk_erasures_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
CREATE TABLE events (
	version_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	code TEXT NOT NULL, 
	description TEXT NOT NULL, 
	time DATETIME, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (version_id, position), 
	CONSTRAINT fk_events_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES(1,0,'000','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,1,'001','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,2,'002','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,3,'003','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,4,'004','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,5,'005','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,6,'006','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,7,'007','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,8,'008','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,9,'009','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,10,'010','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,11,'011','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,12,'012','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,13,'013','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,14,'014','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,15,'015','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,16,'016','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,17,'017','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,18,'018','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,19,'019','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,20,'020','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,21,'021','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,22,'022','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,23,'023','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,24,'024','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,25,'025','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,26,'026','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,27,'027','','icd10','F05','',NULL,'');
INSERT INTO "events" VALUES(1,28,'028','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,29,'029','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,30,'030','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,31,'031','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,32,'032','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,33,'033','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,34,'034','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,35,'035','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,36,'036','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,37,'037','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,38,'038','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,39,'039','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,40,'040','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,41,'041','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,42,'042','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,43,'043','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,44,'044','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,45,'045','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,46,'046','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,47,'047','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,48,'048','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,49,'049','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,50,'050','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,51,'051','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,52,'052','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,53,'053','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,54,'054','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,55,'055','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,56,'056','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,57,'057','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,58,'058','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,59,'059','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,60,'060','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,61,'061','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,62,'062','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,63,'063','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,64,'064','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,65,'065','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,66,'066','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,67,'067','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,68,'068','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,69,'069','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,70,'070','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,71,'071','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,72,'072','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,73,'073','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,74,'074','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,75,'075','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,76,'076','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,77,'077','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,78,'078','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,79,'079','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,80,'080','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,81,'081','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,82,'082','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,83,'083','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,84,'084','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,85,'085','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,86,'086','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(1,87,'087','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(1,88,'088','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(1,89,'089','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(2,0,'000','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(2,1,'001','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(2,2,'002','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(2,3,'003','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(2,4,'004','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(2,5,'005','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(2,6,'006','','icd10','K30','',NULL,'');
INSERT INTO "events" VALUES(2,7,'007','','icd10','K31','',NULL,'');
INSERT INTO "events" VALUES(2,8,'008','','icd10','K32','',NULL,'');
INSERT INTO "events" VALUES(2,9,'009','','icd10','K30','',NULL,'');
CREATE TABLE features (
	version_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	description TEXT NOT NULL, 
	patients INTEGER NOT NULL, 
	CONSTRAINT pk_features PRIMARY KEY (version_id, position), 
	CONSTRAINT fk_features_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE
);
INSERT INTO "features" VALUES(1,0,'a','word','',36);
INSERT INTO "features" VALUES(1,1,'agitated','word','',20);
INSERT INTO "features" VALUES(1,2,'and','word','',18);
INSERT INTO "features" VALUES(1,3,'blåbær','word','',18);
INSERT INTO "features" VALUES(1,4,'confused','word','',24);
INSERT INTO "features" VALUES(1,5,'confusion','word','',18);
INSERT INTO "features" VALUES(1,6,'disoriented','word','',20);
INSERT INTO "features" VALUES(1,7,'dry','word','',18);
INSERT INTO "features" VALUES(1,8,'eating','word','',18);
INSERT INTO "features" VALUES(1,9,'frame','word','',18);
INSERT INTO "features" VALUES(1,10,'her','word','',20);
INSERT INTO "features" VALUES(1,11,'here','word','',18);
INSERT INTO "features" VALUES(1,12,'is','word','',18);
INSERT INTO "features" VALUES(1,13,'line','word','',20);
INSERT INTO "features" VALUES(1,14,'n','word','',18);
INSERT INTO "features" VALUES(1,15,'no','word','',18);
INSERT INTO "features" VALUES(1,16,'out','word','',20);
INSERT INTO "features" VALUES(1,17,'overnight','word','',20);
INSERT INTO "features" VALUES(1,18,'place','word','',20);
INSERT INTO "features" VALUES(1,19,'pulled','word','',20);
INSERT INTO "features" VALUES(1,20,'quote','word','',18);
INSERT INTO "features" VALUES(1,21,'slept','word','',18);
INSERT INTO "features" VALUES(1,22,'tab','word','',18);
INSERT INTO "features" VALUES(1,23,'to','word','',20);
INSERT INTO "features" VALUES(1,24,'walked','word','',18);
INSERT INTO "features" VALUES(1,25,'well','word','',36);
INSERT INTO "features" VALUES(1,26,'with','word','',18);
INSERT INTO "features" VALUES(1,27,'wound','word','',18);
INSERT INTO "features" VALUES(1,28,'agitated overnight','phrase','',20);
INSERT INTO "features" VALUES(1,29,'blåbær and','phrase','',18);
INSERT INTO "features" VALUES(1,30,'disoriented to','phrase','',20);
INSERT INTO "features" VALUES(1,31,'her line','phrase','',20);
INSERT INTO "features" VALUES(1,32,'is dry','phrase','',18);
INSERT INTO "features" VALUES(1,33,'no confusion','phrase','',18);
INSERT INTO "features" VALUES(1,34,'out her','phrase','',20);
INSERT INTO "features" VALUES(1,35,'pulled out','phrase','',20);
INSERT INTO "features" VALUES(1,36,'tab here','phrase','',18);
INSERT INTO "features" VALUES(1,37,'to place','phrase','',20);
INSERT INTO "features" VALUES(1,38,'walked with','phrase','',18);
INSERT INTO "features" VALUES(1,39,'wound is','phrase','',18);
INSERT INTO "features" VALUES(1,40,'disoriented to place','phrase','',20);
INSERT INTO "features" VALUES(1,41,'out her line','phrase','',20);
INSERT INTO "features" VALUES(1,42,'pulled out her','phrase','',20);
INSERT INTO "features" VALUES(1,43,'with a frame','phrase','',18);
INSERT INTO "features" VALUES(1,44,'wound is dry','phrase','',18);
INSERT INTO "features" VALUES(1,45,'age<66','attribute','',18);
INSERT INTO "features" VALUES(1,46,'66<=age<72','attribute','',18);
INSERT INTO "features" VALUES(1,47,'72<=age<77','attribute','',15);
INSERT INTO "features" VALUES(1,48,'77<=age<83','attribute','',18);
INSERT INTO "features" VALUES(1,49,'age>=83','attribute','',21);
INSERT INTO "features" VALUES(1,50,'icd10:F05','code','Delirium due to known physiological condition',8);
INSERT INTO "features" VALUES(1,51,'icd10:K30','code','Functional dyspepsia',27);
INSERT INTO "features" VALUES(1,52,'icd10:K31','code','Other diseases of stomach and duodenum',28);
INSERT INTO "features" VALUES(1,53,'icd10:K32','code','',27);
INSERT INTO "features" VALUES(1,54,'sex:F','attribute','',45);
INSERT INTO "features" VALUES(1,55,'sex:M','attribute','',45);
INSERT INTO "features" VALUES(2,0,'agitated','word','',6);
INSERT INTO "features" VALUES(2,1,'confused','word','',10);
INSERT INTO "features" VALUES(2,2,'disoriented','word','',5);
INSERT INTO "features" VALUES(2,3,'her','word','',5);
INSERT INTO "features" VALUES(2,4,'line','word','',5);
INSERT INTO "features" VALUES(2,5,'out','word','',5);
INSERT INTO "features" VALUES(2,6,'overnight','word','',6);
INSERT INTO "features" VALUES(2,7,'place','word','',5);
INSERT INTO "features" VALUES(2,8,'pulled','word','',5);
INSERT INTO "features" VALUES(2,9,'to','word','',5);
INSERT INTO "features" VALUES(2,10,'sex:F','attribute','',5);
INSERT INTO "features" VALUES(2,11,'sex:M','attribute','',5);
CREATE TABLE fits (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	phenotype_id INTEGER NOT NULL, 
	version_id INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	built INTEGER NOT NULL, 
	folder TEXT NOT NULL, 
	anchored INTEGER NOT NULL, 
	shown_at DATETIME, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_fits_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE, 
	CONSTRAINT fk_fits_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE
);
INSERT INTO "fits" VALUES(1,1,1,2,4,'9b23f0a3a2c2dc97',28,NULL,'2027-01-01 04:12:04.694903');
CREATE TABLE gold_labels (
	phenotype_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	is_case BOOLEAN NOT NULL, 
	CONSTRAINT pk_gold_labels PRIMARY KEY (phenotype_id, patient_id, visit_id), 
	CONSTRAINT fk_gold_labels_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "gold_labels" VALUES(1,'000','',1);
INSERT INTO "gold_labels" VALUES(1,'001','',1);
INSERT INTO "gold_labels" VALUES(1,'002','',1);
INSERT INTO "gold_labels" VALUES(1,'003','',1);
INSERT INTO "gold_labels" VALUES(1,'004','',1);
INSERT INTO "gold_labels" VALUES(1,'005','',1);
INSERT INTO "gold_labels" VALUES(1,'006','',1);
INSERT INTO "gold_labels" VALUES(1,'007','',1);
INSERT INTO "gold_labels" VALUES(1,'008','',1);
INSERT INTO "gold_labels" VALUES(1,'009','',1);
INSERT INTO "gold_labels" VALUES(1,'010','',1);
INSERT INTO "gold_labels" VALUES(1,'011','',1);
INSERT INTO "gold_labels" VALUES(1,'012','',1);
INSERT INTO "gold_labels" VALUES(1,'013','',1);
INSERT INTO "gold_labels" VALUES(1,'014','',1);
INSERT INTO "gold_labels" VALUES(1,'015','',1);
INSERT INTO "gold_labels" VALUES(1,'016','',1);
INSERT INTO "gold_labels" VALUES(1,'017','',1);
INSERT INTO "gold_labels" VALUES(1,'018','',1);
INSERT INTO "gold_labels" VALUES(1,'019','',1);
INSERT INTO "gold_labels" VALUES(1,'020','',1);
INSERT INTO "gold_labels" VALUES(1,'021','',1);
INSERT INTO "gold_labels" VALUES(1,'022','',1);
INSERT INTO "gold_labels" VALUES(1,'023','',1);
INSERT INTO "gold_labels" VALUES(1,'024','',1);
INSERT INTO "gold_labels" VALUES(1,'025','',1);
INSERT INTO "gold_labels" VALUES(1,'026','',1);
INSERT INTO "gold_labels" VALUES(1,'027','',1);
INSERT INTO "gold_labels" VALUES(1,'028','',1);
INSERT INTO "gold_labels" VALUES(1,'029','',1);
INSERT INTO "gold_labels" VALUES(1,'030','',1);
INSERT INTO "gold_labels" VALUES(1,'031','',1);
INSERT INTO "gold_labels" VALUES(1,'032','',1);
INSERT INTO "gold_labels" VALUES(1,'033','',1);
INSERT INTO "gold_labels" VALUES(1,'034','',1);
INSERT INTO "gold_labels" VALUES(1,'035','',1);
INSERT INTO "gold_labels" VALUES(1,'036','',0);
INSERT INTO "gold_labels" VALUES(1,'037','',0);
INSERT INTO "gold_labels" VALUES(1,'038','',0);
INSERT INTO "gold_labels" VALUES(1,'039','',0);
INSERT INTO "gold_labels" VALUES(1,'040','',0);
INSERT INTO "gold_labels" VALUES(1,'041','',0);
INSERT INTO "gold_labels" VALUES(1,'042','',0);
INSERT INTO "gold_labels" VALUES(1,'043','',0);
INSERT INTO "gold_labels" VALUES(1,'044','',0);
INSERT INTO "gold_labels" VALUES(1,'045','',0);
INSERT INTO "gold_labels" VALUES(1,'046','',0);
INSERT INTO "gold_labels" VALUES(1,'047','',0);
INSERT INTO "gold_labels" VALUES(1,'048','',0);
INSERT INTO "gold_labels" VALUES(1,'049','',0);
INSERT INTO "gold_labels" VALUES(1,'050','',0);
INSERT INTO "gold_labels" VALUES(1,'051','',0);
INSERT INTO "gold_labels" VALUES(1,'052','',0);
INSERT INTO "gold_labels" VALUES(1,'053','',0);
INSERT INTO "gold_labels" VALUES(1,'054','',0);
INSERT INTO "gold_labels" VALUES(1,'055','',0);
INSERT INTO "gold_labels" VALUES(1,'056','',0);
INSERT INTO "gold_labels" VALUES(1,'057','',0);
INSERT INTO "gold_labels" VALUES(1,'058','',0);
INSERT INTO "gold_labels" VALUES(1,'059','',0);
INSERT INTO "gold_labels" VALUES(1,'060','',0);
INSERT INTO "gold_labels" VALUES(1,'061','',0);
INSERT INTO "gold_labels" VALUES(1,'062','',0);
INSERT INTO "gold_labels" VALUES(1,'063','',0);
INSERT INTO "gold_labels" VALUES(1,'064','',0);
INSERT INTO "gold_labels" VALUES(1,'065','',0);
INSERT INTO "gold_labels" VALUES(1,'066','',0);
INSERT INTO "gold_labels" VALUES(1,'067','',0);
INSERT INTO "gold_labels" VALUES(1,'068','',0);
INSERT INTO "gold_labels" VALUES(1,'069','',0);
INSERT INTO "gold_labels" VALUES(1,'070','',0);
INSERT INTO "gold_labels" VALUES(1,'071','',0);
INSERT INTO "gold_labels" VALUES(1,'072','',0);
INSERT INTO "gold_labels" VALUES(1,'073','',0);
INSERT INTO "gold_labels" VALUES(1,'074','',0);
INSERT INTO "gold_labels" VALUES(1,'075','',0);
INSERT INTO "gold_labels" VALUES(1,'076','',0);
INSERT INTO "gold_labels" VALUES(1,'077','',0);
INSERT INTO "gold_labels" VALUES(1,'078','',0);
INSERT INTO "gold_labels" VALUES(1,'079','',0);
INSERT INTO "gold_labels" VALUES(1,'080','',0);
INSERT INTO "gold_labels" VALUES(1,'081','',0);
INSERT INTO "gold_labels" VALUES(1,'082','',0);
INSERT INTO "gold_labels" VALUES(1,'083','',0);
INSERT INTO "gold_labels" VALUES(1,'084','',0);
INSERT INTO "gold_labels" VALUES(1,'085','',0);
INSERT INTO "gold_labels" VALUES(1,'086','',0);
INSERT INTO "gold_labels" VALUES(1,'087','',0);
INSERT INTO "gold_labels" VALUES(1,'088','',0);
INSERT INTO "gold_labels" VALUES(1,'089','',0);
CREATE TABLE hierarchy (
	version_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	code TEXT NOT NULL, 
	parent TEXT NOT NULL, 
	description TEXT NOT NULL, 
	CONSTRAINT pk_hierarchy PRIMARY KEY (version_id, position), 
	CONSTRAINT fk_hierarchy_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE
);
CREATE TABLE imports (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	cohort_id INTEGER, 
	author TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	done BOOLEAN NOT NULL, 
	touched_at DATETIME NOT NULL, 
	CONSTRAINT fk_imports_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
CREATE TABLE jobs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	subject_id INTEGER NOT NULL, 
	cohort_id INTEGER, 
	queue TEXT NOT NULL, 
	state TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	step TEXT NOT NULL, 
	share FLOAT NOT NULL, 
	error TEXT NOT NULL, 
	queued_at DATETIME, 
	heartbeat_at DATETIME, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_jobs_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES(1,'fit',1,1,'fits','waiting',0,'','',0.0,'',NULL,NULL,'2027-01-01 04:12:04.338496');
INSERT INTO "jobs" VALUES(2,'fit',2,1,'fits','waiting',0,'','',0.0,'',NULL,NULL,'2027-01-01 04:12:09.691576');
INSERT INTO "jobs" VALUES(3,'fit',3,1,'fits','waiting',0,'','',0.0,'',NULL,NULL,'2027-01-01 04:12:09.711373');
CREATE TABLE labels (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	phenotype_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	comment TEXT NOT NULL, 
	author TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_labels_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "labels" VALUES(1,1,'030','','yes','Tab	here, a \N, a "quote",
blåbær and 🙂','Editor','2027-01-01 04:12:04.384739');
INSERT INTO "labels" VALUES(2,1,'080','','no','','Editor','2027-01-01 04:12:04.395356');
CREATE TABLE lineage (
	cohort_id INTEGER NOT NULL, 
	ancestor_id INTEGER NOT NULL, 
	CONSTRAINT pk_lineage PRIMARY KEY (cohort_id, ancestor_id), 
	CONSTRAINT fk_lineage_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lineage_ancestor_id FOREIGN KEY(ancestor_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
INSERT INTO "lineage" VALUES(2,1);
CREATE TABLE map_members (
	map_id INTEGER NOT NULL, 
	cohort_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	CONSTRAINT pk_map_members PRIMARY KEY (map_id, patient_id, visit_id), 
	CONSTRAINT fk_map_members_map_id FOREIGN KEY(map_id) REFERENCES maps (id) ON DELETE CASCADE, 
	CONSTRAINT fk_map_members_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
CREATE TABLE map_points (
	map_id INTEGER NOT NULL, 
	cohort_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	place INTEGER NOT NULL, 
	twig INTEGER NOT NULL, 
	coordinates JSON NOT NULL, 
	x FLOAT NOT NULL, 
	y FLOAT NOT NULL, 
	CONSTRAINT pk_map_points PRIMARY KEY (map_id, patient_id, visit_id), 
	CONSTRAINT fk_map_points_map_id FOREIGN KEY(map_id) REFERENCES maps (id) ON DELETE CASCADE, 
	CONSTRAINT fk_map_points_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
INSERT INTO "map_points" VALUES(1,1,'027','',0,6,'[-0.5401903186441223, -0.8415428804542057]',-136.406,420.227);
INSERT INTO "map_points" VALUES(1,1,'020','',1,2,'[0.9807266990808893, 0.19538459946961695]',123.74,-96.336);
INSERT INTO "map_points" VALUES(1,1,'013','',2,7,'[0.988591495391233, 0.1506215629985485]',309.65,432.604);
INSERT INTO "map_points" VALUES(1,1,'081','',3,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'005','',4,7,'[0.9906207380412602, 0.13664023332309144]',153.054,304.846);
INSERT INTO "map_points" VALUES(1,1,'073','',5,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'067','',6,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'055','',7,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'050','',8,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'025','',9,7,'[0.9858978731628875, 0.16734809139304577]',372.989,342.323);
INSERT INTO "map_points" VALUES(1,1,'016','',10,1,'[-0.5020759817484944, -0.8648235129500617]',-179.646,295.199);
INSERT INTO "map_points" VALUES(1,1,'011','',11,1,'[-0.4881627862343588, -0.8727525961782684]',-251.326,44.006);
INSERT INTO "map_points" VALUES(1,1,'010','',12,2,'[0.9790555858096295, 0.20359312339802493]',75.125,17.803);
INSERT INTO "map_points" VALUES(1,1,'019','',13,3,'[-0.6329572525562875, 0.7741867451954962]',21.43,-620.293);
INSERT INTO "map_points" VALUES(1,1,'008','',14,7,'[0.9908252544501075, 0.1351492328645625]',220.93,494.722);
INSERT INTO "map_points" VALUES(1,1,'065','',15,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'009','',16,3,'[-0.6102772393172109, 0.7921879140528235]',-167.293,-601.678);
INSERT INTO "map_points" VALUES(1,1,'088','',17,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'044','',18,3,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'071','',19,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'042','',20,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'072','',21,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'036','',22,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'004','',23,3,'[-0.6678821386984567, 0.7442670547643336]',-229.58,-441.284);
INSERT INTO "map_points" VALUES(1,1,'053','',24,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'074','',25,3,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'085','',26,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'023','',27,7,'[0.9882528135749801, 0.1528279308933276]',262.932,330.682);
INSERT INTO "map_points" VALUES(1,1,'039','',28,3,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'034','',29,3,'[-0.6508533615157366, 0.7592034653527775]',-120.318,-312.438);
INSERT INTO "map_points" VALUES(1,1,'060','',30,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'075','',31,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'084','',32,3,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'068','',33,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'015','',34,2,'[0.9807266990808893, 0.19538459946961695]',123.74,-96.336);
INSERT INTO "map_points" VALUES(1,1,'030','',35,5,'[0.9731412914779566, 0.23020865930849516]',602.773,108.506);
INSERT INTO "map_points" VALUES(1,1,'002','',36,6,'[-0.5380833980372075, -0.8428916043933122]',-149.215,526.326);
INSERT INTO "map_points" VALUES(1,1,'035','',37,7,'[0.9890417400816888, 0.14763616215611047]',179.239,402.727);
INSERT INTO "map_points" VALUES(1,1,'064','',38,3,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'017','',39,6,'[-0.5488437936033121, -0.8359249309735444]',-241.813,493.732);
INSERT INTO "map_points" VALUES(1,1,'066','',40,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'028','',41,5,'[0.9718979506320042, 0.2354025776352294]',703.367,35.448);
INSERT INTO "map_points" VALUES(1,1,'043','',42,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'018','',43,5,'[0.9685184023154947, 0.24894196989708567]',669.142,-192.56);
INSERT INTO "map_points" VALUES(1,1,'052','',44,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'003','',45,2,'[0.9773343178704123, 0.2117017503772136]',150.785,117.382);
INSERT INTO "map_points" VALUES(1,1,'001','',46,1,'[-0.4946289486073956, -0.8691042533548793]',-155.638,161.907);
INSERT INTO "map_points" VALUES(1,1,'062','',47,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'024','',48,3,'[-0.6218975144176943, 0.7830986410159921]',111.368,-479.305);
INSERT INTO "map_points" VALUES(1,1,'021','',49,1,'[-0.4946289486073956, -0.8691042533548793]',-155.638,161.907);
INSERT INTO "map_points" VALUES(1,1,'047','',50,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'000','',51,5,'[0.9694191480244165, 0.24541091141922491]',726.751,-92.971);
INSERT INTO "map_points" VALUES(1,1,'006','',52,1,'[-0.4881627862343588, -0.8727525961782684]',-251.326,44.006);
INSERT INTO "map_points" VALUES(1,1,'057','',53,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'045','',54,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'022','',55,6,'[-0.5621253967322348, -0.8270520167127504]',-222.267,625.625);
INSERT INTO "map_points" VALUES(1,1,'026','',56,1,'[-0.5019822287456549, -0.864877934753538]',-438.726,331.959);
INSERT INTO "map_points" VALUES(1,1,'051','',57,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'037','',58,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'082','',59,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'049','',60,8,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'070','',61,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'083','',62,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'086','',63,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'040','',64,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'061','',65,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'012','',66,6,'[-0.5454138273082402, -0.83816690281887]',-44.351,494.534);
INSERT INTO "map_points" VALUES(1,1,'032','',67,6,'[-0.5516499403889137, -0.8340757419257006]',-96.357,620.824);
INSERT INTO "map_points" VALUES(1,1,'087','',68,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'046','',69,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'058','',70,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'014','',71,3,'[-0.6610715432683391, 0.7503228736222936]',34.285,-332.324);
INSERT INTO "map_points" VALUES(1,1,'038','',72,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'089','',73,8,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'031','',74,1,'[-0.514144884766765, -0.8577033505053887]',-301.837,383.249);
INSERT INTO "map_points" VALUES(1,1,'080','',75,2,'[0.9764921563173317, 0.2155529370032516]',304.701,62.143);
INSERT INTO "map_points" VALUES(1,1,'048','',76,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'077','',77,1,'[-0.49570820565950313, -0.8684891334045785]',-325.306,205.865);
INSERT INTO "map_points" VALUES(1,1,'076','',78,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'007','',79,6,'[-0.5501529233373676, -0.8350639262615459]',-329.033,558.265);
INSERT INTO "map_points" VALUES(1,1,'063','',80,5,'[0.9750969093407031, 0.22177920866079553]',486.223,61.315);
INSERT INTO "map_points" VALUES(1,1,'069','',81,8,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'078','',82,5,'[0.9750969093407031, 0.22177920866079553]',432.785,-109.967);
INSERT INTO "map_points" VALUES(1,1,'059','',83,8,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'054','',84,8,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
INSERT INTO "map_points" VALUES(1,1,'029','',85,3,'[-0.6218975144176943, 0.7830986410159921]',111.368,-479.305);
INSERT INTO "map_points" VALUES(1,1,'041','',86,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'056','',87,4,'[-0.4480227225988334, -0.8940221697671309]',-473.963,-100.763);
INSERT INTO "map_points" VALUES(1,1,'033','',88,5,'[0.9736464059922034, 0.2280628775107106]',592.657,-27.359);
INSERT INTO "map_points" VALUES(1,1,'079','',89,8,'[-0.603085563028108, 0.797676503143392]',-61.796,-470.649);
CREATE TABLE mappings (
	cohort_id INTEGER NOT NULL, 
	tables JSON NOT NULL, 
	CONSTRAINT pk_mappings PRIMARY KEY (cohort_id), 
	CONSTRAINT fk_mappings_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
INSERT INTO "mappings" VALUES(2,'[]');
CREATE TABLE maps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	cohort_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	settings JSON NOT NULL, 
	part TEXT NOT NULL, 
	author TEXT NOT NULL, 
	tree JSON, 
	variances JSON, 
	projection JSON, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_maps_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE, 
	CONSTRAINT uq_maps_key UNIQUE ("key")
);
INSERT INTO "maps" VALUES(1,1,'70a0b0cc2af43844','{"scope": {"note_types": [], "sections": [], "window": null}, "components": 2}','','Editor','{"parents": [1, 1, 1, 2, 1, 2, 3], "heights": [0.9986749435525863, 0.67790095857632, 0.26383586406707765, 0.17462370060384275, 0.1108240991357773, 0.07160742864722298, 0.006491193340884314, 0.0]}','[0.202566645988302, 0.1886100115727362, 0.18210585676390723, 0.13805407044180346]','{"ipf": [1.5040773967762742, 1.6094379124341003, 1.3217558399823195, 1.5040773967762742, 1.6094379124341003, 1.6094379124341003, 1.6094379124341003, 1.5040773967762742, 1.5040773967762742, 1.5040773967762742, 1.5040773967762742, 1.6094379124341003, 1.6094379124341003, 1.6094379124341003, 1.6094379124341003, 0.9162907318741551, 1.6094379124341003], "mean": [0.09617457143308936, 0.09875216653091914, 0.08321033982513655, 0.09636453655727845, 0.11620664177250166, 0.13694188155318796, 0.11544239066051311, 0.09598063458567317, 0.09617457143308936, 0.09636453655727845, 0.09598063458567317, 0.09875216653091914, 0.13320923296844994, 0.09875216653091914, 0.11544239066051311, 0.15380336235976796, 0.11620664177250166], "axes": [[0.001833, -0.298353, -0.01045, -0.017283, -0.17427, 0.465821, -0.162475, -0.020067, 0.001833, -0.017283, -0.020067, -0.298353, 0.398478, -0.298353, -0.162475, 0.492065, -0.17427], [0.014219, 0.415938, -0.021647, -0.010621, -0.364927, 0.112629, -0.298657, -0.008409, 0.014219, -0.010621, -0.008409, 0.415938, 0.092907, 0.415938, -0.298657, 0.117016, -0.364927]], "digests": ["312fabeea4e7dc32", "432bc9f1c17dc6e8", "92b30c6f32502a00", "d5d43acccc493ef1", "2999549448df3465", "49d35f22db9ab169", "3a1c5e591fad091f", "36093ea6e992cef0", "f5d4f186908b5a3e", "7b413e6641196249", "ec41a46a3f0e359a", "149abba7b7265a80", "52ec88491e0bfe7b", "dd205b96d98b3441", "c7aa0f6ff0f2dfd7", "f4a562ceac6986ec", "6d606d33cf3d5e72"]}','2027-01-01 04:12:08.698348');
CREATE TABLE members (
	cohort_id INTEGER NOT NULL, 
	user_id INTEGER NOT NULL, 
	role TEXT NOT NULL, 
	CONSTRAINT pk_members PRIMARY KEY (cohort_id, user_id), 
	CONSTRAINT fk_members_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE, 
	CONSTRAINT fk_members_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "members" VALUES(1,1,'editor');
CREATE TABLE notes (
	version_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	note_id TEXT NOT NULL, 
	note_type TEXT NOT NULL, 
	section TEXT NOT NULL, 
	time DATETIME, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_notes PRIMARY KEY (version_id, position), 
	CONSTRAINT fk_notes_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE
);
INSERT INTO "notes" VALUES(1,0,'000','','','','','2024-03-01 08:00:00','Slept well. Agitated overnight. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,1,'001','','','','','2024-03-01 09:00:00','Wound is dry. Pulled out her line. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,2,'002','','','','','2024-03-01 10:00:00','Walked with a frame. Disoriented to place. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,3,'003','','','','','2024-03-01 11:00:00','No confusion. Eating well. Agitated overnight. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,4,'004','','','','','2024-03-01 12:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Pulled out her line. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,5,'005','','','','','2024-03-01 13:00:00','Slept well. Disoriented to place. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,6,'006','','','','','2024-03-01 14:00:00','Wound is dry. Agitated overnight. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(1,7,'007','','','','','2024-03-01 15:00:00','Walked with a frame. Pulled out her line. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(1,8,'008','','','','','2024-03-01 16:00:00','No confusion. Eating well. Disoriented to place. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(1,9,'009','','','','','2024-03-01 17:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Agitated overnight. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,10,'010','','','','','2024-03-01 18:00:00','Slept well. Pulled out her line. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,11,'011','','','','','2024-03-01 19:00:00','Wound is dry. Disoriented to place. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,12,'012','','','','','2024-03-01 20:00:00','Walked with a frame. Agitated overnight. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,13,'013','','','','','2024-03-01 21:00:00','No confusion. Eating well. Pulled out her line. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,14,'014','','','','','2024-03-01 22:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Disoriented to place. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,15,'015','','','','','2024-03-01 23:00:00','Slept well. Agitated overnight. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(1,16,'016','','','','','2024-03-02 00:00:00','Wound is dry. Pulled out her line. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(1,17,'017','','','','','2024-03-02 01:00:00','Walked with a frame. Disoriented to place. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(1,18,'018','','','','','2024-03-02 02:00:00','No confusion. Eating well. Agitated overnight. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,19,'019','','','','','2024-03-02 03:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Pulled out her line. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,20,'020','','','','','2024-03-02 04:00:00','Slept well. Disoriented to place. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(1,21,'021','','','','','2024-03-02 05:00:00','Wound is dry. Agitated overnight. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,22,'022','','','','','2024-03-02 06:00:00','Walked with a frame. Pulled out her line. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,23,'023','','','','','2024-03-02 07:00:00','No confusion. Eating well. Disoriented to place. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(1,24,'024','','','','','2024-03-02 08:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Agitated overnight. Disoriented to place.');
INSERT INTO "notes" VALUES(1,25,'025','','','','','2024-03-02 09:00:00','Slept well. Pulled out her line. Disoriented to place.');
INSERT INTO "notes" VALUES(1,26,'026','','','','','2024-03-02 10:00:00','Wound is dry. Disoriented to place. Disoriented to place.');
INSERT INTO "notes" VALUES(1,27,'027','','','','','2024-03-02 11:00:00','Walked with a frame. Agitated overnight. Agitated overnight.');
INSERT INTO "notes" VALUES(1,28,'028','','','','','2024-03-02 12:00:00','No confusion. Eating well. Pulled out her line. Agitated overnight.');
INSERT INTO "notes" VALUES(1,29,'029','','','','','2024-03-02 13:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Disoriented to place. Agitated overnight.');
INSERT INTO "notes" VALUES(1,30,'030','','','','','2024-03-02 14:00:00','Slept well. Agitated overnight. Pulled out her line.');
INSERT INTO "notes" VALUES(1,31,'031','','','','','2024-03-02 15:00:00','Wound is dry. Pulled out her line. Pulled out her line.');
INSERT INTO "notes" VALUES(1,32,'032','','','','','2024-03-02 16:00:00','Walked with a frame. Disoriented to place. Pulled out her line.');
INSERT INTO "notes" VALUES(1,33,'033','','','','','2024-03-02 17:00:00','No confusion. Eating well. Agitated overnight. Disoriented to place.');
INSERT INTO "notes" VALUES(1,34,'034','','','','','2024-03-02 18:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Pulled out her line. Disoriented to place.');
INSERT INTO "notes" VALUES(1,35,'035','','','','','2024-03-02 19:00:00','Slept well. Disoriented to place. Disoriented to place.');
INSERT INTO "notes" VALUES(1,36,'036','','','','','2024-03-02 20:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,37,'037','','','','','2024-03-02 21:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,38,'038','','','','','2024-03-02 22:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,39,'039','','','','','2024-03-02 23:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,40,'040','','','','','2024-03-03 00:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,41,'041','','','','','2024-03-03 01:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,42,'042','','','','','2024-03-03 02:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,43,'043','','','','','2024-03-03 03:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,44,'044','','','','','2024-03-03 04:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,45,'045','','','','','2024-03-03 05:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,46,'046','','','','','2024-03-03 06:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,47,'047','','','','','2024-03-03 07:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,48,'048','','','','','2024-03-03 08:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,49,'049','','','','','2024-03-03 09:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,50,'050','','','','','2024-03-03 10:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,51,'051','','','','','2024-03-03 11:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,52,'052','','','','','2024-03-03 12:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,53,'053','','','','','2024-03-03 13:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,54,'054','','','','','2024-03-03 14:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,55,'055','','','','','2024-03-03 15:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,56,'056','','','','','2024-03-03 16:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,57,'057','','','','','2024-03-03 17:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,58,'058','','','','','2024-03-03 18:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,59,'059','','','','','2024-03-03 19:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,60,'060','','','','','2024-03-03 20:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,61,'061','','','','','2024-03-03 21:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,62,'062','','','','','2024-03-03 22:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,63,'063','','','','','2024-03-03 23:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,64,'064','','','','','2024-03-04 00:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,65,'065','','','','','2024-03-04 01:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,66,'066','','','','','2024-03-04 02:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,67,'067','','','','','2024-03-04 03:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,68,'068','','','','','2024-03-04 04:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,69,'069','','','','','2024-03-04 05:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,70,'070','','','','','2024-03-04 06:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,71,'071','','','','','2024-03-04 07:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,72,'072','','','','','2024-03-04 08:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,73,'073','','','','','2024-03-04 09:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,74,'074','','','','','2024-03-04 10:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,75,'075','','','','','2024-03-04 11:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,76,'076','','','','','2024-03-04 12:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,77,'077','','','','','2024-03-04 13:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,78,'078','','','','','2024-03-04 14:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,79,'079','','','','','2024-03-04 15:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,80,'080','','','','','2024-03-04 16:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,81,'081','','','','','2024-03-04 17:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,82,'082','','','','','2024-03-04 18:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,83,'083','','','','','2024-03-04 19:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,84,'084','','','','','2024-03-04 20:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(1,85,'085','','','','','2024-03-04 21:00:00','Slept well. ');
INSERT INTO "notes" VALUES(1,86,'086','','','','','2024-03-04 22:00:00','Wound is dry. ');
INSERT INTO "notes" VALUES(1,87,'087','','','','','2024-03-04 23:00:00','Walked with a frame. ');
INSERT INTO "notes" VALUES(1,88,'088','','','','','2024-03-05 00:00:00','No confusion. Eating well. ');
INSERT INTO "notes" VALUES(1,89,'089','','','','','2024-03-05 01:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 ');
INSERT INTO "notes" VALUES(2,0,'000','','','','','2024-03-01 08:00:00','Slept well. Agitated overnight. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(2,1,'001','','','','','2024-03-01 09:00:00','Wound is dry. Pulled out her line. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(2,2,'002','','','','','2024-03-01 10:00:00','Walked with a frame. Disoriented to place. Agitated overnight. Confused.');
INSERT INTO "notes" VALUES(2,3,'003','','','','','2024-03-01 11:00:00','No confusion. Eating well. Agitated overnight. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(2,4,'004','','','','','2024-03-01 12:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Pulled out her line. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(2,5,'005','','','','','2024-03-01 13:00:00','Slept well. Disoriented to place. Pulled out her line. Confused.');
INSERT INTO "notes" VALUES(2,6,'006','','','','','2024-03-01 14:00:00','Wound is dry. Agitated overnight. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(2,7,'007','','','','','2024-03-01 15:00:00','Walked with a frame. Pulled out her line. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(2,8,'008','','','','','2024-03-01 16:00:00','No confusion. Eating well. Disoriented to place. Disoriented to place. Confused.');
INSERT INTO "notes" VALUES(2,9,'009','','','','','2024-03-01 17:00:00','Tab	here, a \N, a "quote",
blåbær and 🙂 Agitated overnight. Agitated overnight. Confused.');
CREATE TABLE origins (
	phenotype_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	authors JSON NOT NULL, 
	CONSTRAINT pk_origins PRIMARY KEY (phenotype_id), 
	CONSTRAINT fk_origins_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
CREATE TABLE patients (
	version_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	attributes TEXT NOT NULL, 
	CONSTRAINT pk_patients PRIMARY KEY (version_id, position), 
	CONSTRAINT fk_patients_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE
);
INSERT INTO "patients" VALUES(1,0,'000','','{"age":"60","sex":"F"}');
INSERT INTO "patients" VALUES(1,1,'001','','{"age":"61","sex":"M"}');
INSERT INTO "patients" VALUES(1,2,'002','','{"age":"62","sex":"F"}');
INSERT INTO "patients" VALUES(1,3,'003','','{"age":"63","sex":"M"}');
INSERT INTO "patients" VALUES(1,4,'004','','{"age":"64","sex":"F"}');
INSERT INTO "patients" VALUES(1,5,'005','','{"age":"65","sex":"M"}');
INSERT INTO "patients" VALUES(1,6,'006','','{"age":"66","sex":"F"}');
INSERT INTO "patients" VALUES(1,7,'007','','{"age":"67","sex":"M"}');
INSERT INTO "patients" VALUES(1,8,'008','','{"age":"68","sex":"F"}');
INSERT INTO "patients" VALUES(1,9,'009','','{"age":"69","sex":"M"}');
INSERT INTO "patients" VALUES(1,10,'010','','{"age":"70","sex":"F"}');
INSERT INTO "patients" VALUES(1,11,'011','','{"age":"71","sex":"M"}');
INSERT INTO "patients" VALUES(1,12,'012','','{"age":"72","sex":"F"}');
INSERT INTO "patients" VALUES(1,13,'013','','{"age":"73","sex":"M"}');
INSERT INTO "patients" VALUES(1,14,'014','','{"age":"74","sex":"F"}');
INSERT INTO "patients" VALUES(1,15,'015','','{"age":"75","sex":"M"}');
INSERT INTO "patients" VALUES(1,16,'016','','{"age":"76","sex":"F"}');
INSERT INTO "patients" VALUES(1,17,'017','','{"age":"77","sex":"M"}');
INSERT INTO "patients" VALUES(1,18,'018','','{"age":"78","sex":"F"}');
INSERT INTO "patients" VALUES(1,19,'019','','{"age":"79","sex":"M"}');
INSERT INTO "patients" VALUES(1,20,'020','','{"age":"80","sex":"F"}');
INSERT INTO "patients" VALUES(1,21,'021','','{"age":"81","sex":"M"}');
INSERT INTO "patients" VALUES(1,22,'022','','{"age":"82","sex":"F"}');
INSERT INTO "patients" VALUES(1,23,'023','','{"age":"83","sex":"M"}');
INSERT INTO "patients" VALUES(1,24,'024','','{"age":"84","sex":"F"}');
INSERT INTO "patients" VALUES(1,25,'025','','{"age":"85","sex":"M"}');
INSERT INTO "patients" VALUES(1,26,'026','','{"age":"86","sex":"F"}');
INSERT INTO "patients" VALUES(1,27,'027','','{"age":"87","sex":"M"}');
INSERT INTO "patients" VALUES(1,28,'028','','{"age":"88","sex":"F"}');
INSERT INTO "patients" VALUES(1,29,'029','','{"age":"89","sex":"M"}');
INSERT INTO "patients" VALUES(1,30,'030','','{"age":"60","sex":"F"}');
INSERT INTO "patients" VALUES(1,31,'031','','{"age":"61","sex":"M"}');
INSERT INTO "patients" VALUES(1,32,'032','','{"age":"62","sex":"F"}');
INSERT INTO "patients" VALUES(1,33,'033','','{"age":"63","sex":"M"}');
INSERT INTO "patients" VALUES(1,34,'034','','{"age":"64","sex":"F"}');
INSERT INTO "patients" VALUES(1,35,'035','','{"age":"65","sex":"M"}');
INSERT INTO "patients" VALUES(1,36,'036','','{"age":"66","sex":"F"}');
INSERT INTO "patients" VALUES(1,37,'037','','{"age":"67","sex":"M"}');
INSERT INTO "patients" VALUES(1,38,'038','','{"age":"68","sex":"F"}');
INSERT INTO "patients" VALUES(1,39,'039','','{"age":"69","sex":"M"}');
INSERT INTO "patients" VALUES(1,40,'040','','{"age":"70","sex":"F"}');
INSERT INTO "patients" VALUES(1,41,'041','','{"age":"71","sex":"M"}');
INSERT INTO "patients" VALUES(1,42,'042','','{"age":"72","sex":"F"}');
INSERT INTO "patients" VALUES(1,43,'043','','{"age":"73","sex":"M"}');
INSERT INTO "patients" VALUES(1,44,'044','','{"age":"74","sex":"F"}');
INSERT INTO "patients" VALUES(1,45,'045','','{"age":"75","sex":"M"}');
INSERT INTO "patients" VALUES(1,46,'046','','{"age":"76","sex":"F"}');
INSERT INTO "patients" VALUES(1,47,'047','','{"age":"77","sex":"M"}');
INSERT INTO "patients" VALUES(1,48,'048','','{"age":"78","sex":"F"}');
INSERT INTO "patients" VALUES(1,49,'049','','{"age":"79","sex":"M"}');
INSERT INTO "patients" VALUES(1,50,'050','','{"age":"80","sex":"F"}');
INSERT INTO "patients" VALUES(1,51,'051','','{"age":"81","sex":"M"}');
INSERT INTO "patients" VALUES(1,52,'052','','{"age":"82","sex":"F"}');
INSERT INTO "patients" VALUES(1,53,'053','','{"age":"83","sex":"M"}');
INSERT INTO "patients" VALUES(1,54,'054','','{"age":"84","sex":"F"}');
INSERT INTO "patients" VALUES(1,55,'055','','{"age":"85","sex":"M"}');
INSERT INTO "patients" VALUES(1,56,'056','','{"age":"86","sex":"F"}');
INSERT INTO "patients" VALUES(1,57,'057','','{"age":"87","sex":"M"}');
INSERT INTO "patients" VALUES(1,58,'058','','{"age":"88","sex":"F"}');
INSERT INTO "patients" VALUES(1,59,'059','','{"age":"89","sex":"M"}');
INSERT INTO "patients" VALUES(1,60,'060','','{"age":"60","sex":"F"}');
INSERT INTO "patients" VALUES(1,61,'061','','{"age":"61","sex":"M"}');
INSERT INTO "patients" VALUES(1,62,'062','','{"age":"62","sex":"F"}');
INSERT INTO "patients" VALUES(1,63,'063','','{"age":"63","sex":"M"}');
INSERT INTO "patients" VALUES(1,64,'064','','{"age":"64","sex":"F"}');
INSERT INTO "patients" VALUES(1,65,'065','','{"age":"65","sex":"M"}');
INSERT INTO "patients" VALUES(1,66,'066','','{"age":"66","sex":"F"}');
INSERT INTO "patients" VALUES(1,67,'067','','{"age":"67","sex":"M"}');
INSERT INTO "patients" VALUES(1,68,'068','','{"age":"68","sex":"F"}');
INSERT INTO "patients" VALUES(1,69,'069','','{"age":"69","sex":"M"}');
INSERT INTO "patients" VALUES(1,70,'070','','{"age":"70","sex":"F"}');
INSERT INTO "patients" VALUES(1,71,'071','','{"age":"71","sex":"M"}');
INSERT INTO "patients" VALUES(1,72,'072','','{"age":"72","sex":"F"}');
INSERT INTO "patients" VALUES(1,73,'073','','{"age":"73","sex":"M"}');
INSERT INTO "patients" VALUES(1,74,'074','','{"age":"74","sex":"F"}');
INSERT INTO "patients" VALUES(1,75,'075','','{"age":"75","sex":"M"}');
INSERT INTO "patients" VALUES(1,76,'076','','{"age":"76","sex":"F"}');
INSERT INTO "patients" VALUES(1,77,'077','','{"age":"77","sex":"M"}');
INSERT INTO "patients" VALUES(1,78,'078','','{"age":"78","sex":"F"}');
INSERT INTO "patients" VALUES(1,79,'079','','{"age":"79","sex":"M"}');
INSERT INTO "patients" VALUES(1,80,'080','','{"age":"80","sex":"F"}');
INSERT INTO "patients" VALUES(1,81,'081','','{"age":"81","sex":"M"}');
INSERT INTO "patients" VALUES(1,82,'082','','{"age":"82","sex":"F"}');
INSERT INTO "patients" VALUES(1,83,'083','','{"age":"83","sex":"M"}');
INSERT INTO "patients" VALUES(1,84,'084','','{"age":"84","sex":"F"}');
INSERT INTO "patients" VALUES(1,85,'085','','{"age":"85","sex":"M"}');
INSERT INTO "patients" VALUES(1,86,'086','','{"age":"86","sex":"F"}');
INSERT INTO "patients" VALUES(1,87,'087','','{"age":"87","sex":"M"}');
INSERT INTO "patients" VALUES(1,88,'088','','{"age":"88","sex":"F"}');
INSERT INTO "patients" VALUES(1,89,'089','','{"age":"89","sex":"M"}');
INSERT INTO "patients" VALUES(2,0,'000','','{"age":"60","sex":"F"}');
INSERT INTO "patients" VALUES(2,1,'001','','{"age":"61","sex":"M"}');
INSERT INTO "patients" VALUES(2,2,'002','','{"age":"62","sex":"F"}');
INSERT INTO "patients" VALUES(2,3,'003','','{"age":"63","sex":"M"}');
INSERT INTO "patients" VALUES(2,4,'004','','{"age":"64","sex":"F"}');
INSERT INTO "patients" VALUES(2,5,'005','','{"age":"65","sex":"M"}');
INSERT INTO "patients" VALUES(2,6,'006','','{"age":"66","sex":"F"}');
INSERT INTO "patients" VALUES(2,7,'007','','{"age":"67","sex":"M"}');
INSERT INTO "patients" VALUES(2,8,'008','','{"age":"68","sex":"F"}');
INSERT INTO "patients" VALUES(2,9,'009','','{"age":"69","sex":"M"}');
CREATE TABLE phenotypes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	cohort_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	wanted INTEGER NOT NULL, 
	built INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_phenotypes_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE, 
	CONSTRAINT uq_phenotypes_cohort_id_name UNIQUE (cohort_id, name)
);
INSERT INTO "phenotypes" VALUES(1,1,'Delirium','',2,4,4,'2027-01-01 04:12:04.333637');
CREATE TABLE releases (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	phenotype_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	model TEXT, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_releases_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE, 
	CONSTRAINT uq_releases_phenotype_id_name UNIQUE (phenotype_id, name)
);
INSERT INTO "releases" VALUES(1,1,'1.0',2,'Editor','{
 "format": "anchorlab-model",
 "version": 1,
 "origin": {"phenotype": "Delirium", "revision": 2, "release": "1.0", "synthetic": true},
 "cluster_thresholds": "No anchor has thresholds by cluster.",
 "cutoff": 0.4476849071755396,
 "definition": {"anchors": [{"text": "confused"}, {"text": "icd10:F05"}]},
 "unit": "patient",
 "languages": ["en"],
 "cue_lists": {},
 "hierarchy": [],
 "form_headings": [],
 "zero_attributes": [],
 "sources": ["age", "icd10", "sex"],
 "model": {"names": ["agitated", "blåbær", "disoriented", "dry", "eating", "frame", "line", "overnight", "place", "pulled", "slept", "tab", "walked", "well", "wound", "agitated overnight", "blåbær and", "disoriented to", "her line", "is dry", "no confusion", "pulled out", "tab here", "to place", "walked with", "wound is", "disoriented to place", "out her line", "pulled out her", "with a frame", "wound is dry", "age<66"], "written": 31, "record": [2.996473283325006, 0.0, 1.9256286227656223, 0.0, 0.0, 0.0, 2.2300660155865817, 2.996473283325006, 1.9256286227656223, 2.2300660155865817, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.28377165856548725], "negated": [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], "word": [9.017593954678292, 0.05103482759174002, 4.1184407887007595, 0.013072380683206056, 0.11277205839766002, 0.02827681132299708, 4.011506939018283, 10.06014700928067, 3.347533678251234, 4.306723734272332, 0.026516877257359697, 0.018701719482922454, 0.009281986599528133, 0.022485703219912813, 0.0039475226114848595, 9.646323595949172, 0.06891150041233292, 6.171985514672385, 4.025581134656456, 0.01526052277239482, 0.30113181129316574, 3.74750336636209, 0.021795976502136594, 6.559231062834746, 0.008321001938315064, 0.010495930703893454, 6.671704318837284, 7.741799397826227, 6.196478601465507, 0.02840894061574359, 0.033394408209738706, 0.0], "form_headings": [], "plain": false, "intercept": -8.27238258903641, "c": 0.8084873426466964},
 "checksums": {"origin": "2a08dbf6fe072e70", "cluster_thresholds": "3ca8e1eee5dca7bb", "cutoff": "7238724731aa1951", "definition": "8b14cec69dd9d192", "unit": "ab037c09d7df9a3c", "languages": "fd54eca9846b6583", "cue_lists": "44136fa355b3678a", "hierarchy": "4f53cda18c2baa0c", "form_headings": "4f53cda18c2baa0c", "zero_attributes": "4f53cda18c2baa0c", "sources": "b01b8ca681f0f7c3", "model.names": "f837946f71004e44", "model.written": "eb1e33e8a81b697b", "model.record": "bd528c95358089d8", "model.negated": "bb773773e7a9a194", "model.word": "815bb1f15496c510", "model.form_headings": "4f53cda18c2baa0c", "model.plain": "fcbcf165908dd18a", "model.intercept": "7e94ee7b7a92851b", "model.c": "9d743c0ac7643ea4"}
}
','2027-01-01 04:12:09.408477');
CREATE TABLE review_cards (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	phenotype_id INTEGER NOT NULL, 
	queue TEXT NOT NULL, 
	reviewer TEXT NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	verdict_before TEXT NOT NULL, 
	comment_before TEXT NOT NULL, 
	touched_at DATETIME NOT NULL, 
	CONSTRAINT fk_review_cards_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
CREATE TABLE revisions (
	phenotype_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	definition JSON NOT NULL, 
	summary TEXT NOT NULL, 
	author TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_revisions PRIMARY KEY (phenotype_id, number), 
	CONSTRAINT fk_revisions_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "revisions" VALUES(1,1,'{"anchors": [{"text": "confused", "veto": false, "scope": {"note_types": [], "sections": [], "window": null}, "certainty": {"threshold": 1, "count_by": "mention", "by_cluster": [], "lowered_to": null, "when_others": 2}, "also_counts": [], "evaluate_only": false}], "period": "ever", "window": null, "learn_from": {"scope": {"note_types": [], "sections": [], "window": null}, "left_out": [], "cut_points": [], "training_only": [], "as_of": null}, "hidden": [], "method": "default", "resample_anchored": false, "clustering": null}','Created','Editor','2027-01-01 04:12:04.335308');
INSERT INTO "revisions" VALUES(1,2,'{"anchors": [{"text": "confused", "veto": false, "scope": {"note_types": [], "sections": [], "window": null}, "certainty": {"threshold": 1, "count_by": "mention", "by_cluster": [], "lowered_to": null, "when_others": 2}, "also_counts": [], "evaluate_only": false}, {"text": "icd10:F05", "veto": false, "scope": {"note_types": [], "sections": [], "window": null}, "certainty": {"threshold": 1, "count_by": "mention", "by_cluster": [], "lowered_to": null, "when_others": 2}, "also_counts": [], "evaluate_only": false}], "period": "ever", "window": null, "learn_from": {"scope": {"note_types": [], "sections": [], "window": null}, "left_out": [], "cut_points": [], "training_only": [], "as_of": null}, "hidden": [], "method": "default", "resample_anchored": false, "clustering": null}','Added “icd10:F05”','Editor','2027-01-01 04:12:04.371929');
CREATE TABLE sample_patients (
	sample_id INTEGER NOT NULL, 
	place INTEGER NOT NULL, 
	phenotype_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	stratum INTEGER NOT NULL, 
	rank INTEGER NOT NULL, 
	chance FLOAT NOT NULL, 
	score FLOAT, 
	anchored BOOLEAN NOT NULL, 
	selected BOOLEAN NOT NULL, 
	labelled BOOLEAN NOT NULL, 
	groups JSON NOT NULL, 
	CONSTRAINT pk_sample_patients PRIMARY KEY (sample_id, place), 
	CONSTRAINT fk_sample_patients_sample_id FOREIGN KEY(sample_id) REFERENCES samples (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sample_patients_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "sample_patients" VALUES(1,0,1,'025','',0,19,2.85714285714285698425e-01,1.0,1,1,0,'["Sex M", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,1,1,'033','',1,31,0.5,1.0,0,1,0,'["Sex M", "Age 45 to 64"]');
INSERT INTO "sample_patients" VALUES(1,2,1,'043','',3,39,4.44444444444444419772e-01,4.26880813237159775341e-04,0,0,0,'["Sex M", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,3,1,'022','',0,24,2.85714285714285698425e-01,1.0,1,1,0,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,4,1,'048','',3,40,4.44444444444444419772e-01,4.26880813237159775341e-04,0,0,0,'["Sex F", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,5,1,'079','',5,60,3.33333333333333314829e-01,3.38443125947365125189e-04,0,0,0,'["Sex M", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,6,1,'059','',4,57,3.33333333333333314829e-01,3.38443125947365125189e-04,0,0,0,'["Sex M", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,7,1,'084','',5,61,3.33333333333333314829e-01,3.38443125947365125189e-04,0,0,0,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,8,1,'060','',4,50,3.33333333333333314829e-01,3.54846268567882746746e-04,0,0,0,'["Sex F", "Age 45 to 64"]');
INSERT INTO "sample_patients" VALUES(1,9,1,'041','',5,64,3.33333333333333314829e-01,3.26636690846983509736e-04,0,0,0,'["Sex M", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,10,1,'088','',4,47,3.33333333333333314829e-01,4.26880813237159775341e-04,0,0,0,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,11,1,'042','',6,74,2.77777777777777790113e-01,3.25012733568701128999e-04,0,0,0,'["Sex F", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,12,1,'080','',6,90,2.77777777777777790113e-01,3.24398531405281046087e-04,0,0,1,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,13,1,'017','',0,29,2.85714285714285698425e-01,1.0,1,1,0,'["Sex M", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,14,1,'001','',0,5,2.85714285714285698425e-01,1.0,1,1,0,'["Sex M", "Age 45 to 64"]');
INSERT INTO "sample_patients" VALUES(1,15,1,'056','',5,67,3.33333333333333314829e-01,3.26636690846983509736e-04,0,0,0,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,16,1,'024','',0,13,2.85714285714285698425e-01,1.0,1,1,0,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,17,1,'031','',1,35,0.5,7.86567840276225616058e-01,0,1,0,'["Sex M", "Age 45 to 64"]');
INSERT INTO "sample_patients" VALUES(1,18,1,'069','',5,58,3.33333333333333314829e-01,3.38443125947365125189e-04,0,0,0,'["Sex M", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,19,1,'058','',3,42,4.44444444444444419772e-01,4.26880813237159775341e-04,0,0,0,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,20,1,'008','',0,28,2.85714285714285698425e-01,1.0,1,1,0,'["Sex F", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,21,1,'030','',1,1,0.5,1.0,0,1,1,'["Sex F", "Age 45 to 64"]');
INSERT INTO "sample_patients" VALUES(1,22,1,'002','',0,11,2.85714285714285698425e-01,1.0,1,1,0,'["Sex F", "Age 45 to 64"]');
INSERT INTO "sample_patients" VALUES(1,23,1,'068','',3,43,4.44444444444444419772e-01,4.26880813237159775341e-04,0,0,0,'["Sex F", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,24,1,'075','',6,88,2.77777777777777790113e-01,3.24398531405281046087e-04,0,0,0,'["Sex M", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,25,1,'020','',0,2,2.85714285714285698425e-01,1.0,1,1,0,'["Sex F", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,26,1,'064','',4,48,3.33333333333333314829e-01,3.6331813600052356673e-04,0,0,0,'["Sex F", "Age 45 to 64"]');
INSERT INTO "sample_patients" VALUES(1,27,1,'072','',6,79,2.77777777777777790113e-01,3.25012733568701128999e-04,0,0,0,'["Sex F", "Age 65 to 79"]');
INSERT INTO "sample_patients" VALUES(1,28,1,'029','',1,32,0.5,1.0,0,1,0,'["Sex M", "Age 80 or over"]');
INSERT INTO "sample_patients" VALUES(1,29,1,'050','',6,85,2.77777777777777790113e-01,3.24398531405281046087e-04,0,0,0,'["Sex F", "Age 80 or over"]');
CREATE TABLE sample_verdicts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	sample_id INTEGER NOT NULL, 
	phenotype_id INTEGER NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	round TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	comment TEXT NOT NULL, 
	author TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_sample_verdicts_sample_id FOREIGN KEY(sample_id) REFERENCES samples (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sample_verdicts_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "sample_verdicts" VALUES(1,1,1,'025','','first','yes','','first reader','2027-01-01 04:12:04.855588');
INSERT INTO "sample_verdicts" VALUES(2,1,1,'033','','first','yes','','first reader','2027-01-01 04:12:04.855599');
INSERT INTO "sample_verdicts" VALUES(3,1,1,'043','','first','no','','first reader','2027-01-01 04:12:04.855602');
INSERT INTO "sample_verdicts" VALUES(4,1,1,'022','','first','yes','','first reader','2027-01-01 04:12:04.855604');
INSERT INTO "sample_verdicts" VALUES(5,1,1,'048','','first','no','','first reader','2027-01-01 04:12:04.855606');
INSERT INTO "sample_verdicts" VALUES(6,1,1,'079','','first','no','','first reader','2027-01-01 04:12:04.855608');
INSERT INTO "sample_verdicts" VALUES(7,1,1,'059','','first','no','','first reader','2027-01-01 04:12:04.855610');
INSERT INTO "sample_verdicts" VALUES(8,1,1,'084','','first','no','','first reader','2027-01-01 04:12:04.855612');
INSERT INTO "sample_verdicts" VALUES(9,1,1,'060','','first','no','','first reader','2027-01-01 04:12:04.855613');
INSERT INTO "sample_verdicts" VALUES(10,1,1,'041','','first','no','','first reader','2027-01-01 04:12:04.855615');
INSERT INTO "sample_verdicts" VALUES(11,1,1,'088','','first','no','','first reader','2027-01-01 04:12:04.855617');
INSERT INTO "sample_verdicts" VALUES(12,1,1,'042','','first','no','','first reader','2027-01-01 04:12:04.855619');
INSERT INTO "sample_verdicts" VALUES(13,1,1,'080','','first','no','','first reader','2027-01-01 04:12:04.855621');
INSERT INTO "sample_verdicts" VALUES(14,1,1,'017','','first','yes','','first reader','2027-01-01 04:12:04.855623');
INSERT INTO "sample_verdicts" VALUES(15,1,1,'001','','first','yes','','first reader','2027-01-01 04:12:04.855625');
INSERT INTO "sample_verdicts" VALUES(16,1,1,'056','','first','no','','first reader','2027-01-01 04:12:04.855627');
INSERT INTO "sample_verdicts" VALUES(17,1,1,'024','','first','yes','','first reader','2027-01-01 04:12:04.855629');
INSERT INTO "sample_verdicts" VALUES(18,1,1,'031','','first','yes','','first reader','2027-01-01 04:12:04.855631');
INSERT INTO "sample_verdicts" VALUES(19,1,1,'069','','first','no','','first reader','2027-01-01 04:12:04.855632');
INSERT INTO "sample_verdicts" VALUES(20,1,1,'058','','first','no','','first reader','2027-01-01 04:12:04.855634');
INSERT INTO "sample_verdicts" VALUES(21,1,1,'008','','first','yes','','first reader','2027-01-01 04:12:04.855636');
INSERT INTO "sample_verdicts" VALUES(22,1,1,'030','','first','yes','','first reader','2027-01-01 04:12:04.855638');
INSERT INTO "sample_verdicts" VALUES(23,1,1,'002','','first','yes','','first reader','2027-01-01 04:12:04.855639');
INSERT INTO "sample_verdicts" VALUES(24,1,1,'068','','first','no','','first reader','2027-01-01 04:12:04.855641');
INSERT INTO "sample_verdicts" VALUES(25,1,1,'075','','first','no','','first reader','2027-01-01 04:12:04.855643');
INSERT INTO "sample_verdicts" VALUES(26,1,1,'020','','first','yes','','first reader','2027-01-01 04:12:04.855645');
INSERT INTO "sample_verdicts" VALUES(27,1,1,'064','','first','no','','first reader','2027-01-01 04:12:04.855646');
INSERT INTO "sample_verdicts" VALUES(28,1,1,'072','','first','no','','first reader','2027-01-01 04:12:04.855648');
INSERT INTO "sample_verdicts" VALUES(29,1,1,'029','','first','yes','','first reader','2027-01-01 04:12:04.855650');
INSERT INTO "sample_verdicts" VALUES(30,1,1,'050','','first','no','','first reader','2027-01-01 04:12:04.855652');
CREATE TABLE samples (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	phenotype_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	seed INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	last_label INTEGER NOT NULL, 
	top INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	top_basis TEXT NOT NULL, 
	sizes JSON NOT NULL, 
	unlabelled_sizes JSON NOT NULL, 
	group_sizes JSON NOT NULL, 
	chosen_top INTEGER, 
	second_review BOOLEAN NOT NULL, 
	answered_at DATETIME, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_samples_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "samples" VALUES(1,1,1,1,2,1,2,36,'sealed','chosen by hand','[28, 8, 0, 9, 12, 15, 18]','[28, 7, 0, 9, 12, 15, 17]','{"Sex F": [14, 4, 0, 5, 6, 8, 8], "Sex M": [14, 4, 0, 4, 6, 7, 10], "Age 45 to 64": [5, 5, 0, 1, 4, 0, 0], "Age 65 to 79": [15, 1, 0, 6, 4, 9, 10], "Age 80 or over": [8, 2, 0, 2, 4, 6, 8]}',36,0,'2027-01-01 04:12:04.856058','2027-01-01 04:12:04.763917');
CREATE TABLE subcohort_requests (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	cohort_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	selection TEXT NOT NULL, 
	author TEXT NOT NULL, 
	made_id INTEGER, 
	CONSTRAINT fk_subcohort_requests_cohort_id FOREIGN KEY(cohort_id) REFERENCES cohorts (id) ON DELETE CASCADE, 
	CONSTRAINT fk_subcohort_requests_made_id FOREIGN KEY(made_id) REFERENCES cohorts (id) ON DELETE CASCADE
);
CREATE TABLE undo_steps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	phenotype_id INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	"before" JSON NOT NULL, 
	patient_id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	CONSTRAINT fk_undo_steps_phenotype_id FOREIGN KEY(phenotype_id) REFERENCES phenotypes (id) ON DELETE CASCADE
);
INSERT INTO "undo_steps" VALUES(1,1,'Editor','revision',1,'','');
INSERT INTO "undo_steps" VALUES(2,1,'Editor','label','{"verdict": "", "comment": ""}','030','');
INSERT INTO "undo_steps" VALUES(3,1,'Editor','label','{"verdict": "", "comment": ""}','080','');
INSERT INTO "undo_steps" VALUES(4,1,'Editor','bookmark','false','007','');
INSERT INTO "undo_steps" VALUES(5,1,'Editor','dismissal','"overnight"','','');
CREATE TABLE users (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	name_key TEXT NOT NULL, 
	password_hash TEXT, 
	issuer TEXT, 
	subject TEXT, 
	administrator BOOLEAN NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_users_name_key UNIQUE (name_key), 
	CONSTRAINT uq_users_issuer_subject UNIQUE (issuer, subject)
);
INSERT INTO "users" VALUES(1,'Editor','editor','$argon2id$v=19$m=65536,t=3,p=4$9nMSphnld0NVs02dIc+obQ$QanYYsuWt1BZbBDVSCxaZM3AqBnw6EF837ur3S2BNCM',NULL,NULL,0,0,'2027-01-01 04:12:04.323433');
CREATE TABLE versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	made_for TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	folder TEXT NOT NULL, 
	unit TEXT NOT NULL, 
	languages JSON NOT NULL, 
	cue_lists JSON NOT NULL, 
	counts JSON NOT NULL, 
	touched_at DATETIME NOT NULL, 
	retired BOOLEAN NOT NULL
);
INSERT INTO "versions" VALUES(1,'ward',1,'415d4d25050c4aa3','patient','["en"]','{}','{"rows": 90, "patients": 90, "stays": 0, "notes": 90, "events": 90, "features": 56}','2027-01-01 04:12:03.194310',0);
INSERT INTO "versions" VALUES(2,'part',1,'ab9bcbb6bf60c47f','patient','["en"]','{}','{"rows": 10, "patients": 10, "stays": 0, "notes": 10, "events": 10, "features": 12}','2027-01-01 04:12:09.369830',0);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
CREATE INDEX ix_patients_version_id_patient_id ON patients (version_id, patient_id);
CREATE INDEX ix_jobs_kind_subject_id ON jobs (kind, subject_id);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_phenotypes_cohort_id ON phenotypes (cohort_id);
CREATE INDEX ix_fits_phenotype_id ON fits (phenotype_id);
CREATE INDEX ix_fits_version_id ON fits (version_id);
CREATE INDEX ix_labels_phenotype_id ON labels (phenotype_id);
CREATE INDEX ix_undo_steps_phenotype_id ON undo_steps (phenotype_id);
CREATE INDEX ix_maps_cohort_id ON maps (cohort_id);
CREATE INDEX ix_map_members_cohort_id ON map_members (cohort_id);
CREATE INDEX ix_map_points_cohort_id ON map_points (cohort_id);
CREATE INDEX ix_imports_cohort_id ON imports (cohort_id);
CREATE INDEX ix_subcohort_requests_cohort_id ON subcohort_requests (cohort_id);
CREATE INDEX ix_samples_phenotype_id ON samples (phenotype_id);
CREATE INDEX ix_sample_patients_phenotype_id ON sample_patients (phenotype_id);
CREATE INDEX ix_sample_verdicts_phenotype_id ON sample_verdicts (phenotype_id);
CREATE INDEX ix_sample_verdicts_sample_id ON sample_verdicts (sample_id);
CREATE INDEX ix_credentials_user_id ON credentials (user_id);
CREATE INDEX ix_attempts_counter ON attempts (counter);
CREATE INDEX ix_audit_log_patient_id ON audit_log (patient_id);
CREATE INDEX ix_releases_phenotype_id ON releases (phenotype_id);
CREATE INDEX ix_review_cards_phenotype_id ON review_cards (phenotype_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',2);
INSERT INTO "sqlite_sequence" VALUES('cohorts',2);
INSERT INTO "sqlite_sequence" VALUES('users',1);
INSERT INTO "sqlite_sequence" VALUES('audit_log',4);
INSERT INTO "sqlite_sequence" VALUES('phenotypes',3);
INSERT INTO "sqlite_sequence" VALUES('jobs',3);
INSERT INTO "sqlite_sequence" VALUES('undo_steps',5);
INSERT INTO "sqlite_sequence" VALUES('labels',2);
INSERT INTO "sqlite_sequence" VALUES('fits',1);
INSERT INTO "sqlite_sequence" VALUES('samples',1);
INSERT INTO "sqlite_sequence" VALUES('sample_verdicts',30);
INSERT INTO "sqlite_sequence" VALUES('maps',1);
INSERT INTO "sqlite_sequence" VALUES('releases',1);
COMMIT;
